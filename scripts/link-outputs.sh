#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# Give the build directory $1 the layout of an installed tree.
set -euo pipefail
cd "$1"
mkdir -p bin libexec/rsnpu
ln -sfn ../host-tools/rsnpu bin/
ln -sfn ../qemu/obj/qemu-system-riscv32 bin/
ln -sfn ../../qemu/obj/qemu-system-riscv32 \
    ../../target-fw/runner-{lp,hp}.elf \
    ../../host-tools/plugin/librsnpu-sanitize.so libexec/rsnpu/
