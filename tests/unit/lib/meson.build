# SPDX-License-Identifier: MIT

unit_tests += {
  'test-librsnpu': {
    'sources': files('test-librsnpu.c'),
    'dependencies': librsnpu_dep,
  },
  'test-engine': {
    'sources': files('test-engine.c'),
    'dependencies': tools_dep,
  },
}
