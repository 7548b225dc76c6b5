# SPDX-License-Identifier: MIT

subdir('tflite')

compiler_sources = files(
  'arena.c',
  'assemble.c',
  'compile.c',
  'constants.c',
  'cost.c',
  'emit/choose.c',
  'emit/matmul.c',
  'emit/pointwise.c',
  'emit/split.c',
  'emit/workarounds.c',
  'filter.c',
  'json.c',
  'layout.c',
  'lower/checks.c',
  'lower/conv.c',
  'lower/edges.c',
  'lower/elementwise.c',
  'lower/lower.c',
  'lower/mean.c',
  'lower/pad.c',
  'lower/pool.c',
  'lower/refuse.c',
  'lower/values.c',
  'lower/weights.c',
  'lower/window.c',
  'options.c',
  'package/check.c',
  'package/package.c',
  'pending.c',
  'program.c',
  'quantize.c',
  'tiling.c',
)

compiler_deps = [graph_dep, npu_dep, plan_runtime_dep, json_glib, gio]
compiler_dep = declare_dependency(
  link_with: static_library('compiler', compiler_sources,
                            dependencies: compiler_deps),
  dependencies: compiler_deps,
)
