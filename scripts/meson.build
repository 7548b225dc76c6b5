# SPDX-License-Identifier: MIT
# QEMU has a build of its own, which these targets keep up to date.

qemu_src = meson.project_build_root() / 'qemu/src'
qemu_obj = meson.project_build_root() / 'qemu/obj'
qemu_path = meson.project_build_root() / 'bin/qemu-system-riscv32'
qemu_own_qtests = ['qom-test', 'device-introspect-test', 'test-hmp']

run_command('link-outputs.sh', meson.project_build_root(), check: true)

qemu = []
qemu_tests = []
if get_option('qemu')
  build_qemu = find_program('build-qemu.sh')
  build_env = {'BUILD': meson.project_build_root()}
  run_command('get-qemu.sh', env: build_env, check: true)
  qemu = custom_target('qemu', output: 'qemu.stamp',
    command: [build_qemu, 'qemu-system-riscv32', 'modules'], env: build_env,
    console: true, build_always_stale: true, build_by_default: true)
  meson.add_install_script('install-qemu.sh', qemu_obj, private_dir)

  qtest_targets = ['retrosoc-qtests']
  foreach name : qemu_own_qtests
    qtest_targets += 'tests/qtest' / name
  endforeach
  qemu_tests = custom_target('qemu-tests', output: 'qemu-tests.stamp',
    command: [build_qemu, qtest_targets], env: build_env, depends: qemu,
    console: true, build_always_stale: true, build_by_default: false)
endif
