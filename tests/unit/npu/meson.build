# SPDX-License-Identifier: MIT

# Shared with the fuzzer.
npu_fixture_dep = declare_dependency(
  link_with: static_library('npu-fixture', 'generate.c', 'fixture.c',
                            dependencies: replay_dep, build_by_default: false),
  dependencies: replay_dep,
)

foreach name : ['faults', 'lifecycle', 'limits', 'properties', 'state',
                'vectors']
  unit_tests += {'npu-' + name: {
    'sources': files('test-' + name + '.c', 'goldens.c'),
    'dependencies': npu_fixture_dep,
  }}
endforeach
