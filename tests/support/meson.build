# SPDX-License-Identifier: MIT

test_support_dep = declare_dependency(
  link_with: static_library('test-support', 'unit.c',
                            dependencies: [base_dep, cmocka]),
  dependencies: [base_dep, cmocka],
)
