#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# install-qemu.sh QEMU-BUILD PRIVATE-DIR: meson's install step for QEMU.
# Only a link of another name goes on the PATH, so a distribution's QEMU is
# neither replaced nor shadowed.
set -euo pipefail

prefix=$MESON_INSTALL_DESTDIR_PREFIX
install -D -m 755 -t "$prefix/$2" "$1/qemu-system-riscv32"
install -D -m 644 -t "$prefix/$2/qemu" "$1"/*.so
mkdir -p "$prefix/bin"
ln -sfn "../$2/qemu-system-riscv32" "$prefix/bin/rsnpu-qemu"
