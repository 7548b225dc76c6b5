# SPDX-License-Identifier: MIT

unit_tests += {
  'test-reader': {
    'sources': files('flat-writer.c', 'test-reader.c'),
    'dependencies': [graph_dep],
  },
  'test-reference': {
    'sources': files('test-reference.c'),
    'dependencies': [reference_dep],
  },
}
