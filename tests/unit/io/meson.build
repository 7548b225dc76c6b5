# SPDX-License-Identifier: MIT

unit_tests += {
  'io-numbers': {'sources': files('test-numbers.c'), 'dependencies': tools_dep},
}
