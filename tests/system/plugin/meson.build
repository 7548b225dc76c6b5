# SPDX-License-Identifier: MIT

if not get_option('firmware')
  subdir_done()
endif

step_images = []
foreach hart, command : firmware_cc
  step_images += custom_target(input: 'steps.c', output: f'steps-@hart@.elf',
                               command: command, build_by_default: false)
endforeach

system_tests += {
  'test-plugin': {'script': files('test_plugin.py'), 'depends': step_images},
}
