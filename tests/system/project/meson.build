# SPDX-License-Identifier: MIT

host_tests += {
  'test-scripts': {'script': files('test_scripts.py')},
}

system_tests += {
  'test-manual': {'script': files('test_manual.py')},
}
if get_option('qemu')
  system_tests += {'test-install': {'script': files('test_install.py')}}
endif
