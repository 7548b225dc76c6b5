# SPDX-License-Identifier: GPL-2.0-or-later

soc_test_sources = files('board.c', '../npu/fixture.c')
foreach block : ['archinfo', 'clint', 'fabric', 'fabric-monitor', 'lifecycle',
                 'mailbox', 'plic', 'psram', 'resource', 'sdram', 'sysctrl',
                 'timer', 'uart']
  soc_test_sources += files(block + '-test.c')
endforeach
retrosoc_qtests += {'soc-test': soc_test_sources}
