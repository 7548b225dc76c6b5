# SPDX-License-Identifier: MIT

foreach name : ['help', 'inputs', 'labels', 'profile']
  host_tests += {'cli-' + name: {'script': files('test_@0@.py'.format(name))}}
endforeach

# In these scripts, a case's name starts with Host or with Qemu.
foreach name : ['check', 'hardening', 'models', 'run']
  script = files('test_@0@.py'.format(name))
  host_tests += {'cli-' + name: {'script': [script, '.Host']}}
  system_tests += {'cli-' + name + '-qemu': {'script': [script, '.Qemu']}}
endforeach

system_tests += {'cli-demo': {'script': files('test_demo.py')}}
