# SPDX-License-Identifier: MIT

# Maps each test script's name to its 'script' and what it 'depends' on.
# Those in host_tests need neither QEMU nor firmware.
host_tests = {}
system_tests = {}
foreach area : ['cli', 'compiler', 'device', 'firmware', 'lib', 'migration',
                'models', 'plugin', 'project', 'replay', 'rk3588', 'soc']
  subdir(area)
endforeach

python = find_program('python3')
suites = {'host': host_tests}
if get_option('firmware')
  suites += {'system': system_tests}
endif
foreach suite, scripts : suites
  foreach name, program : scripts
    needs = suite == 'system' ? [rsnpu, qemu, plugin, firmware] : [rsnpu]
    test(name, python, args: program['script'],
         depends: needs + program.get('depends', []),
         env: test_env, protocol: 'tap', suite: suite, timeout: 600)
  endforeach
endforeach
