# SPDX-License-Identifier: MIT

util_sources = files(
  'cleanup.c',
  'npy.c',
  'number-type.c',
  'option-values.c',
  'output.c',
  'reader.c',
  'terminal.c',
  'text.c',
)
util_dep = declare_dependency(
  link_with: static_library('util', util_sources, dependencies: base_dep),
  dependencies: base_dep,
)

# A separate library, so that util_dep needs only GLib.
json_dep = declare_dependency(
  link_with: static_library('json', 'json/json.c',
                            dependencies: [base_dep, json_glib]),
  dependencies: [base_dep, json_glib],
)
