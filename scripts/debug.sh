#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# Start firmware halted in QEMU, with gdb attached to both harts and the `npu`
# command loaded. Arguments go to gdb.
#   HART=lp|hp    the hart that boots (lp)
#   ELF=FILE      the firmware (the digits demo, which takes the interrupt)
#   HP_ELF=FILE   firmware for HP, which LP is to release
#   MACHINE=...   further options for -M, such as npu-inject=abort@500

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

hart=${HART:-lp}
elf=${ELF:-$BUILD/target-fw/examples/interrupt-$hart.elf}
[[ $hart == [lh]p ]] || exit_with_error "HART must be lp or hp"
[ -f "$elf" ] || exit_with_error "$elf is missing"
machine=retrosoc-mini,boot-hart=$hart${MACHINE:+,$MACHINE}
if [ -n "${HP_ELF:-}" ]; then
    [ "$hart" = lp ] ||
        exit_with_error "with HART=hp, HP's firmware is ELF, not HP_ELF"
    [ -f "$HP_ELF" ] || exit_with_error "$HP_ELF is missing"
    machine+=,hp-image=${HP_ELF//,/,,}
    set -- -ex 'inferior 2' -ex "file \"$HP_ELF\"" -ex 'inferior 1' "$@"
fi
has_command gdb-multiarch || exit_with_error "gdb-multiarch is missing"

# Only this user can reach a socket in here.
temporary_directory=$(mktemp -d)
socket=$temporary_directory/gdb
qemu=
stop_qemu() {
    if [ -n "$qemu" ]; then
        kill "$qemu" 2>/dev/null || true
        wait "$qemu" || true
    fi
    rm -rf "$temporary_directory"
}
trap stop_qemu EXIT

# Job control gives QEMU a process group of its own, so Ctrl-C reaches gdb only.
set -m
"$BUILD/bin/qemu-system-riscv32" -S -kernel "$elf" -M "$machine" \
    -icount shift=5,sleep=off -d guest_errors -display none -monitor none \
    -chardev stdio,id=consoles,mux=on -serial chardev:consoles \
    -serial chardev:consoles -action shutdown=pause \
    -gdb "unix:$socket,server=on,wait=off" </dev/null &
qemu=$!
set +m
until [ -S "$socket" ]; do
    kill -0 "$qemu" 2>/dev/null || exit_with_error "QEMU did not start"
    sleep 0.02
done

# With no native target, `attach` can only ever mean one of QEMU's harts.
gdb-multiarch -quiet "$elf" -iex 'set auto-connect-native-target off' \
    -ex "target extended-remote $socket" -x "$ROOT/host-tools/gdb/session.py" \
    -x "$ROOT/host-tools/gdb/rsnpu-gdb.py" "$@"
