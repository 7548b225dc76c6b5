# SPDX-License-Identifier: GPL-2.0-or-later
# The apb4-npu loadable module.

# Build the model as the host library does. QEMU's defaults would clear every
# kernel's stack arrays, and stop GCC from inlining within the module.
apb4_npu_flags = declare_dependency(compile_args: cc.get_supported_arguments(
  '-O3',
  '-fno-semantic-interposition',
  '-ftrivial-auto-var-init=uninitialized',
))

apb4_npu_ss = ss.source_set()
apb4_npu_ss.add(retrosoc_dep, apb4_npu_flags, npu_model_sources, files(
  'apb4-npu.c',
  'clock.c',
  'debug/breakpoints.c',
  'debug/bus-error.c',
  'debug/capture-memory.c',
  'debug/capture.c',
  'debug/commands.c',
  'debug/descriptors.c',
  'debug/inject.c',
  'debug/layer-names.c',
  'debug/record-writer.c',
  'debug/status.c',
  'debug/tensor.c',
  'debug/timeline.c',
  'dma.c',
  'events.c',
  'migration.c',
  'parse.c',
  'timing.c',
))
modules += {'hw-npu': {'apb4': apb4_npu_ss}}
