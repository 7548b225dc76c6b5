# SPDX-License-Identifier: MIT

unit_tests += {
  'test-kernels': {
    'sources': files('cases.c', 'oracle.c', 'test-kernels.c'),
    'dependencies': npu_dep,
  },
}
