# SPDX-License-Identifier: MIT
# The baseline for the demo's model. estimate.sh builds it for other models.

baseline_plan = custom_target(input: digits_model, output: 'model',
  command: [rsnpu, 'compile', '@INPUT@', '--prefix', 'model', '--quiet',
            '-o', '@OUTPUT@'])
baseline = custom_target(input: ['kernels.c', 'main.c'], output: 'baseline.elf',
  command: firmware_cc['hp'] + ['-I', baseline_plan.full_path(),
                                baseline_plan.full_path() / 'model_plan.c'],
  depends: baseline_plan, depend_files: 'kernels.h', build_by_default: true)
