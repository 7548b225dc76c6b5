# SPDX-License-Identifier: MIT

# Maps each target's name to its 'sources' and 'dependencies'. Its 'seeds' are
# glob patterns under the source root; a 'max_len' limits its inputs.
fuzzers = {}
foreach area : ['npu', 'npy', 'package', 'rk3588', 'tflite']
  subdir(area)
endforeach

run_fuzzer = find_program('run-fuzzer.sh')
foreach name, target : fuzzers
  program = executable('fuzz-' + name, target['sources'],
    dependencies: target['dependencies'], link_args: '-fsanitize=fuzzer')
  test('fuzz-' + name, run_fuzzer,
    args: [program, target.get('max_len', 4096).to_string(),
           target.get('seeds', [])],
    env: test_env, suite: 'fuzz', timeout: 0)
endforeach
