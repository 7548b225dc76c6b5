# SPDX-License-Identifier: MIT

host_tests += {'model-diagnostics': {'script': files('test_diagnostics.py')}}
