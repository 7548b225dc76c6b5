# SPDX-License-Identifier: MIT

plugin = shared_module('rsnpu-sanitize',
  'buffers.c', 'diagnostics.c', 'guest.c', 'jobs.c', 'plugin.c',
  'rules.c', 'shadow.c',
  # qemu-plugin.h is in the first for QEMU 11.1, and in the second for 10.0.
  c_args: ['-isystem', qemu_src / 'include/plugins',
           '-isystem', qemu_src / 'include/qemu'],
  dependencies: npu_dep,
  install: true, install_dir: private_dir)
