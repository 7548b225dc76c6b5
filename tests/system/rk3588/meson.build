# SPDX-License-Identifier: MIT

host_tests += {
  'rk3588-regcmd': {'script': files('test_regcmd.py')},
}
