# SPDX-License-Identifier: MIT

host_tests += {
  'library': {'script': files('test_library.py'), 'depends': [librsnpu]},
}
system_tests += {
  'bench': {
    'script': files('test_bench.py'),
    'depends': [librsnpu, bench_measure],
  },
}
