# SPDX-License-Identifier: MIT

fuzzers += {
  'tflite': {
    'sources': files('fuzz-tflite.c'),
    'dependencies': [compiler_dep, reference_dep],
    'seeds': ['tests/data/*/*/model.tflite'],
    'max_len': 16384,
  },
}
