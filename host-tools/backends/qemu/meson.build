# SPDX-License-Identifier: MIT

tools_sources += files(
  'command.c',
  'locate.c',
  'process.c',
  'qemu.c',
  'resources.c',
  'runner-client.c',
  'sdram.c',
)
