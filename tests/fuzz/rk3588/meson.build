# SPDX-License-Identifier: MIT

fuzzers += {
  'rk3588': {
    'sources': files('fuzz-interpreter.c'),
    'dependencies': tools_dep,
    'max_len': 512,
  },
}
