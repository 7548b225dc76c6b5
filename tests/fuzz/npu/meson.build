# SPDX-License-Identifier: MIT

fuzzers += {'npu': {
  'sources': files('fuzz-npu.c'),
  'dependencies': npu_fixture_dep,
  'max_len': 512,
  'seeds': ['tests/data/zoo/*/inputs.bin'],  # any high-entropy data
}}
