# SPDX-License-Identifier: MIT

system_tests += {'compiled-placement': {'script': files('test_placement.py')}}
host_tests += {'compile-and-inspect': {'script': files('test_commands.py')}}
