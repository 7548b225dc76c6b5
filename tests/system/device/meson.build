# SPDX-License-Identifier: MIT

if not get_option('firmware')
  subdir_done()
endif

device_jobs = custom_target(input: 'jobs.c', output: 'jobs.elf',
                            command: firmware_cc['lp'], build_by_default: false)

foreach name : ['capture', 'gdb', 'monitor', 'time', 'timeline']
  system_tests += {'device-' + name: {
    'script': files(f'test_@name@.py'),
    'depends': [device_jobs],
  }}
endforeach
