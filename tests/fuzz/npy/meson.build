# SPDX-License-Identifier: MIT

fuzzers += {
  'npy': {
    'sources': files('fuzz-npy.c'),
    'dependencies': tools_dep,
    'seeds': ['tests/fuzz/npy/seeds/*.npy'],
    'max_len': 1024,
  },
}
