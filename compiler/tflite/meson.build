# SPDX-License-Identifier: MIT

graph_dep = declare_dependency(
  link_with: static_library('graph',
    '../ir/graph.c', 'file.c', 'flatbuffer.c', 'fold.c', 'identify.c', 'reader.c',
    'schema.c', 'shapes.c', dependencies: base_dep),
  dependencies: base_dep,
)
