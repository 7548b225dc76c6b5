# SPDX-License-Identifier: MIT

# The NPU's own tests use the vector parser and the testbench too.
replay_dep = declare_dependency(
  link_with: static_library('replay', 'fields.c', 'image.c', 'testbench.c',
                            'vector.c', dependencies: [npu_dep, json_glib]),
  dependencies: [npu_dep, json_glib],
)
