# SPDX-License-Identifier: GPL-2.0-or-later
# Read by QEMU's build, through the graft.

retrosoc_ss.add(files(
  'cpu/hart-counters.c',
  'cpu/hart.c',
  'cpu/hazard3.c',
  'cpu/scheduler.c',
  'cpu/vexiiriscv.c',
  'cpu/vmstate-v10.c',
  'cpu/xh3irq.c',
  'image.c',
  'mini.c',
  'npu-options.c',
  'soc.c',
))
riscv_ss.add_all(when: 'CONFIG_RETROSOC_MINI', if_true: retrosoc_ss)
