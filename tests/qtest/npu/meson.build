# SPDX-License-Identifier: GPL-2.0-or-later

foreach area : ['device', 'inject', 'lifecycle', 'migration']
  retrosoc_qtests += {
    'npu-@0@-test'.format(area): files('fixture.c', area + '-test.c'),
  }
endforeach
