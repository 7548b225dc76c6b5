# SPDX-License-Identifier: MIT

compiler_test_dep = declare_dependency(
  link_with: static_library('compiler-test', 'graph-builder.c', 'verify.c',
                            dependencies: [tools_dep, test_support_dep],
                            build_by_default: false),
  dependencies: tools_dep,
)

foreach name, helpers : {
  'allocation': [],
  'package': ['memory-directory.c'],
  'quantize': [],
  'random-graphs': ['random-graph.c'],
  'report': [],
  'rewrites': [],
  'tiling': [],
  'unsupported': [],
  'workarounds': [],
}
  unit_tests += {
    'test-' + name: {
      'sources': files('test-@0@.c'.format(name), helpers),
      'dependencies': [compiler_test_dep],
    },
  }
endforeach
