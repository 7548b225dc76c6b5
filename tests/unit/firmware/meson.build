# SPDX-License-Identifier: MIT

mocked_hal = files('mock-bus.c', '../../../target-fw/hal/npu.c')
unit_tests += {
  'test-hal': {
    'sources': [files('test-hal.c'), mocked_hal],
    'dependencies': [],
  },
  'test-hal-parity': {
    'sources': files('test-hal-parity.c'),
    'dependencies': [],
  },
  'test-plan': {
    'sources': files('sample-plan.c', 'test-plan.c'),
    'dependencies': [plan_runtime_dep],
  },
  'test-plan-run': {
    'sources': [files('sample-plan.c', 'test-plan-run.c',
                      '../../../target-fw/runtime/model.c'), mocked_hal],
    'dependencies': [plan_runtime_dep],
  },
  'test-softmax': {
    'sources': files('test-softmax.c'),
    'dependencies': [plan_runtime_dep, reference_dep],
  },
}
