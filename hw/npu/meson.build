# SPDX-License-Identifier: MIT
# Read by the project's build and by QEMU's, so it only lists sources.

npu_model_sources = files(
  'abi/descriptor.c',
  'abi/validate-descriptor.c',
  'abi/validate-operands.c',
  'schedule/binding.c',
  'schedule/bus.c',
  'schedule/cost.c',
  'schedule/cursor.c',
  'schedule/datapath.c',
  'schedule/dma.c',
  'schedule/errata.c',
  'schedule/events.c',
  'schedule/fast-path.c',
  'schedule/fault.c',
  'schedule/job.c',
  'schedule/memory.c',
  'schedule/schedule.c',
  'shell/clock.c',
  'shell/lifecycle.c',
  'shell/names.c',
  'shell/npu.c',
  'shell/registers.c',
  'shell/state-stream.c',
  'shell/validate-state.c',
)

subdir('kernels')
