# SPDX-License-Identifier: MIT

# A separate library, so that it cannot link to the NPU model that it checks.
reference_dep = declare_dependency(
  link_with: static_library('reference',
    'conv.c', 'elementwise.c', 'move.c', 'reduce.c', 'reference.c', 'softmax.c',
    'step.c', dependencies: graph_dep, override_options: hot_options),
  dependencies: graph_dep,
)
