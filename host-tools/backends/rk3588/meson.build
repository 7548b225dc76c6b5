# SPDX-License-Identifier: MIT

tools_sources += files(
  'backend.c',
  'device/device.c',
  'device/node.c',
  'device/rknpu.c',
  'device/rocket.c',
  'device/software.c',
  'device/submit.c',
  'interpreter/decode.c',
  'interpreter/diagnostics.c',
  'interpreter/execute.c',
  'interpreter/interpreter.c',
  'interpreter/operation.c',
  'lowering.c',
  'matmul.c',
  'regcmd/builder.c',
  'regcmd/hardware.c',
  'regcmd/listing-file.c',
  'regcmd/listing.c',
  'regcmd/registers.c',
  'regcmd/task.c',
)
