# SPDX-License-Identifier: MIT

fuzzers += {
  'package': {
    'sources': files('fuzz-package.c', '../../unit/compiler/memory-directory.c'),
    'dependencies': tools_dep,
    'seeds': ['tests/data/packages/*/npu.json'],
    'max_len': 12288,
  },
}
