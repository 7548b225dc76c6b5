# SPDX-License-Identifier: GPL-2.0-or-later
# Read by QEMU's build, through the graft.

retrosoc_dep = declare_dependency(
  compile_args: '-std=gnu23',
  include_directories: include_directories('../..', '../../include'),
)

retrosoc_ss = ss.source_set()
retrosoc_ss.add(retrosoc_dep, files(
  'apb.c',
  'archinfo.c',
  'clint.c',
  'fabric.c',
  'fabric-monitor.c',
  'fabric-ports.c',
  'lifecycle.c',
  'mailbox.c',
  'plic.c',
  'psram.c',
  'resource.c',
  'sdram.c',
  'sysctrl.c',
  'timer.c',
  'uart.c',
))

subdir('npu')
