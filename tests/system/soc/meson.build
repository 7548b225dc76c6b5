# SPDX-License-Identifier: MIT

soc_images = []
if get_option('firmware')
  foreach name, harts : {'hart': ['lp', 'hp'], 'pair': ['lp', 'hp'],
                         'xh3irq': ['lp']}
    foreach hart : harts
      soc_images += custom_target(input: name + '.c',
        output: f'@name@-@hart@.elf', command: firmware_cc[hart],
        depend_files: 'probe.h', build_by_default: false)
    endforeach
  endforeach
endif

system_tests += {
  'soc-harts': {'script': files('test_harts.py'), 'depends': soc_images},
  'soc-images': {'script': files('test_images.py')},
}
