# SPDX-License-Identifier: MIT

install_data('rsnpu-gdb.py', install_dir: kit_dir / 'gdb')
