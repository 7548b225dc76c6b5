# SPDX-License-Identifier: MIT

foreach name, helpers : {
  'builder': [],
  'diagnostics': [],
  'drivers': ['fake-kernel.c', 'fake-rknpu.c', 'fake-rocket.c'],
  'interpreter': [],
  'lowering': [],
}
  unit_tests += {
    'test-rk3588-' + name: {
      'sources': files('test-@0@.c'.format(name), 'support.c', helpers),
      'dependencies': [tools_dep],
    },
  }
endforeach
