# SPDX-License-Identifier: MIT

cmocka = dependency('cmocka', include_type: 'system')
run_program = find_program('support/run-program.sh')

test_env = environment({
  'CMOCKA_MESSAGE_OUTPUT': 'TAP',
  'RSNPU_SOURCE_DIR': meson.project_source_root(),
  'RSNPU_BUILD_DIR': meson.project_build_root(),
  'RSNPU_DEV_DIR': '/nonexistent',  # so that no test opens a real NPU
  'PYTHONPATH': meson.current_source_dir() / 'support',
  'PYTHONDONTWRITEBYTECODE': '1',
})

subdir('support')
subdir('unit')
subdir('system')
if get_option('qemu')
  subdir('qtest')
endif
if get_option('fuzz')
  subdir('fuzz')
endif
