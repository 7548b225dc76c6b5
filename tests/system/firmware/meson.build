# SPDX-License-Identifier: MIT

if not get_option('firmware')
  subdir_done()
endif

firmware_test_images = []
foreach name, harts : {
  'hp-stop': ['lp'],
  'routing': ['lp', 'hp'],
  'runtime': ['lp', 'hp'],
  'stuck': ['lp', 'hp'],
  'trap': ['lp'],
}
  foreach hart : harts
    firmware_test_images += custom_target(input: name + '.c',
      output: f'@name@-@hart@.elf', command: firmware_cc[hart],
      depend_files: 'pool-job.h', build_by_default: false)
  endforeach
endforeach
foreach layout : lp_layouts
  link = firmware_cc['lp'] + ['--layout', layout]
  firmware_test_images += [
    custom_target(input: 'start-up.c', output: f'start-up-@layout@.elf',
                  command: link, build_by_default: false),
    custom_target(input: [polling_example, digit_objects['lp']],
                  output: f'polling-@layout@.elf', command: link,
                  build_by_default: false),
  ]
endforeach

foreach name : ['backend', 'deploy', 'runtime']
  system_tests += {f'firmware-@name@': {
    'script': files(f'test_@name@.py'),
    'depends': firmware_test_images + [examples, baseline],
  }}
endforeach
