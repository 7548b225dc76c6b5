# SPDX-License-Identifier: GPL-2.0-or-later
# Read twice: QEMU's build compiles these against libqtest, and ours runs them.

# Maps the name of each test program to its sources.
retrosoc_qtests = {}
subdir('npu')
subdir('soc')

if meson.project_name() == 'qemu'
  retrosoc_qtest_programs = []
  foreach name, sources : retrosoc_qtests
    retrosoc_qtest_programs += executable(name, sources,
      dependencies: [qemuutil, qos, retrosoc_dep])
  endforeach
  alias_target('retrosoc-qtests', emulators['qemu-system-riscv32'],
               retrosoc_qtest_programs)
else
  qtest_env = {'QTEST_QEMU_BINARY': qemu_path,
               'G_TEST_SRCDIR': meson.current_source_dir()}
  foreach name, sources : retrosoc_qtests
    test(name, run_program, args: [qemu_obj / 'tests/qtest/retrosoc' / name, '--tap'],
         depends: qemu_tests, env: qtest_env, protocol: 'tap', suite: 'qtest',
         timeout: 300)
  endforeach
  foreach name : qemu_own_qtests
    test(name, run_program, args: [qemu_obj / 'tests/qtest' / name, '--tap'],
         depends: qemu_tests, env: qtest_env, protocol: 'tap', suite: 'qtest',
         timeout: 300)
  endforeach
endif
