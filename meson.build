# SPDX-License-Identifier: MIT
project('rsnpu', 'c',
  version: '0.1.0',
  license: ['MIT', 'GPL-2.0-or-later'],
  meson_version: '>=1.0.0',
  default_options: [
    'warning_level=2', 'werror=true', 'optimization=2', 'debug=true',
    'b_staticpic=true', 'libdir=lib',
  ],
)

cc = meson.get_compiler('c')
fs = import('fs')

run_command('scripts/check-compiler.sh', cc.cmd_array(), check: true)

add_project_arguments(
  # The c_std option of Debian 12's meson does not know this name.
  '-std=gnu23',
  '-D_GNU_SOURCE',
  '-DRSNPU_VERSION="@0@"'.format(meson.project_version()),
  # Quantisation parameters must round as TensorFlow Lite's do.
  '-ffp-contract=off',
  '-fvisibility=hidden',
  '-Wmissing-prototypes', '-Wshadow', '-Wvla',
  language: 'c',
)

glib = dependency('glib-2.0', version: '>=2.74', include_type: 'system')
gio = dependency('gio-unix-2.0', include_type: 'system')
json_glib = dependency('json-glib-1.0', include_type: 'system')
pixbuf = dependency('gdk-pixbuf-2.0', include_type: 'system')
libdrm = dependency('libdrm', include_type: 'system')
libm = cc.find_library('m')

base_dep = declare_dependency(
  include_directories: include_directories('.', 'include'),
  dependencies: [glib, libm],
)

# QEMU, its plugin and the firmware: installed here, and linked into the same
# path in the build directory, where rsnpu finds them from its own location.
private_dir = 'libexec/rsnpu'
kit_dir = 'share/rsnpu'

# For the hot loops. Under a sanitizer that would only make the build slow.
hot_options = get_option('b_sanitize') == 'none' ? ['optimization=3'] : []

subdir('util')
subdir('hw/npu')
npu_dep = declare_dependency(
  link_with: static_library('npu', npu_model_sources, dependencies: base_dep,
                            override_options: hot_options),
  dependencies: base_dep,
)

subdir('scripts')
subdir('target-fw')
subdir('compiler')
subdir('host-tools')
if get_option('firmware')
  subdir('target-fw/examples')
  subdir('target-fw/baseline')
endif
if get_option('tests')
  subdir('tests')
endif

doc_dir = 'share/doc/rsnpu'
install_data('CHANGELOG.md', 'LICENSE', 'README.md', install_dir: doc_dir)
install_subdir('LICENSES', install_dir: doc_dir)
install_subdir('docs', install_dir: doc_dir)
