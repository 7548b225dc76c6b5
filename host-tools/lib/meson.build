# SPDX-License-Identifier: MIT

librsnpu = shared_library('rsnpu', 'rsnpu.c', dependencies: npu_dep,
                          version: meson.project_version(), soversion: 0,
                          install: true, install_tag: 'librsnpu')
librsnpu_dep = declare_dependency(link_with: librsnpu,
  include_directories: include_directories('../../include'))
rsnpu_example = executable('example', 'example.c', dependencies: librsnpu_dep)

# The prefix is relative to the installed file, so the tree is relocatable.
pc_dir = get_option('libdir') / 'pkgconfig'
pc_prefix = '${pcfiledir}'
foreach level : pc_dir.split('/')
  pc_prefix += '/..'
endforeach
configure_file(input: 'rsnpu.pc.in', output: 'rsnpu.pc', install_dir: pc_dir,
  install_tag: 'librsnpu', configuration: {
    'PREFIX': pc_prefix,
    'LIBDIR': get_option('libdir'),
    'INCLUDEDIR': get_option('includedir'),
    'VERSION': meson.project_version(),
  })

install_data('../../include/rsnpu/rsnpu.h', install_tag: 'librsnpu',
             install_dir: get_option('includedir') / 'rsnpu')
install_data('example.c', install_dir: kit_dir / 'library',
             install_tag: 'librsnpu')
