# SPDX-License-Identifier: MIT

if not get_option('firmware')
  subdir_done()
endif

migration_images = []
foreach hart, command : firmware_cc
  migration_images += custom_target(input: 'hart-state.c',
    output: f'hart-state-@hart@.elf', command: command, build_by_default: false)
endforeach

system_tests += {
  'migration': {
    'script': files('test_migration.py'),
    'depends': migration_images,
  },
}
