# SPDX-License-Identifier: MIT

# Maps each cmocka program's name to its 'sources' and its 'dependencies'.
unit_tests = {}
foreach area : ['compiler', 'firmware', 'frontend', 'io', 'kernels', 'lib',
                'npu', 'rk3588']
  subdir(area)
endforeach

run_unit = find_program('../support/run-unit.sh')
foreach name, program : unit_tests
  built = executable(name, program['sources'], build_by_default: false,
    c_args: program.get('c_args', []), link_args: program.get('link_args', []),
    dependencies: [test_support_dep, program['dependencies']])
  test(name, run_unit, args: built, env: test_env, protocol: 'tap',
       suite: 'unit', timeout: 300)
endforeach
