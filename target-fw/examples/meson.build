# SPDX-License-Identifier: MIT

digits_model = files('../../host-tools/demo/digits.tflite')
digits_plan = custom_target(input: digits_model, output: 'digits',
  command: [rsnpu, 'compile', '@INPUT@', '--prefix', 'digits', '--quiet',
            '-o', '@OUTPUT@'])

digit_objects = {}
examples = []
foreach hart, names : {'lp': ['hand-off'], 'hp': []}
  digit = custom_target(input: 'digit.c', output: f'digit-@hart@.o',
    command: [retrosoc_cc, '--hart', hart, firmware_flags, '-I', digits_plan.full_path(),
              '-r', '@INPUT@', digits_plan.full_path() / 'digits_plan.c',
              '-o', '@OUTPUT@'],
    depends: digits_plan, depend_files: 'digit.h')
  digit_objects += {hart: digit}
  foreach name : names + ['fault', 'interrupt', 'polling', 'timeout']
    examples += custom_target(input: [name + '.c', digit],
      output: f'@name@-@hart@.elf', command: firmware_cc[hart],
      build_by_default: true)
  endforeach
endforeach
polling_example = files('polling.c')
firmware += examples

install_data(digits_model, install_dir: kit_dir / 'firmware/examples')
