# SPDX-License-Identifier: MIT

host_tests += {'replay': {'script': files('test_replay.py')}}
