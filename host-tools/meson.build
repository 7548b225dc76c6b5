# SPDX-License-Identifier: MIT

# Each directory appends its sources.
tools_sources = []
subdir('backends/engine')
subdir('backends/qemu')
subdir('backends/reference')
subdir('backends/rk3588')
subdir('io')
subdir('replay')
subdir('cli')

tools_deps = [compiler_dep, replay_dep, plan_runtime_dep, reference_dep, gio, json_glib,
              pixbuf, libdrm]
tools_dep = declare_dependency(
  link_with: static_library('tools', tools_sources, dependencies: tools_deps),
  dependencies: tools_deps,
)
rsnpu = executable('rsnpu', 'cli/main.c', dependencies: tools_dep,
                   install: true)

subdir('lib')
subdir('bench')
plugin = []
if fs.is_dir(qemu_src)
  subdir('plugin')
  subdir('gdb')
endif
