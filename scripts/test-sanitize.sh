#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# test-sanitize.sh all|host|fuzz: run tests under ASan and UBSan, each kind in
# a build directory of its own.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

TIMEOUT_MULTIPLIER=8
options=("-Db_sanitize=address,undefined" -Db_lundef=false -Doptimization=1)
flags=-fno-sanitize-recover=all
# Lets the leak checker see GLib's small objects.
export G_SLICE=always-malloc

case ${1:-} in
all)
    export QEMU_CONFIGURE_FLAGS="--enable-asan --enable-ubsan"
    # QEMU 10.0's riscv_cpu_init() leaks three hash tables for each further hart.
    unset G_SLICE
    ;;
host)
    options=(--host-only "${options[@]}")
    ;;
fuzz)
    "$ROOT/scripts/packages.sh" fuzz
    export CC=clang-$CLANG_VERSION TESTS=${TESTS:---suite fuzz}
    options=(--host-only -Dfuzz=true "${options[@]}")
    flags+=" -fsanitize=fuzzer-no-link"
    ;;
*)
    exit_with_error "usage: $0 all|host|fuzz"
    ;;
esac

export BUILD=$BUILD/sanitize-$1
export TESTS="--timeout-multiplier $TIMEOUT_MULTIPLIER ${TESTS:-}"
# Reports go to files, where no test can mistake one for an expected failure.
report_directory=$BUILD/sanitizer-reports
rm -rf "$report_directory"
mkdir -p "$report_directory"
export ASAN_OPTIONS=exitcode=99:log_path=$report_directory/log
# ASan's fake stacks grow the RSS of QEMU, which two system tests bound.
[ "$1" != all ] || ASAN_OPTIONS+=:detect_stack_use_after_return=0
export UBSAN_OPTIONS=$ASAN_OPTIONS:halt_on_error=1:print_stacktrace=1

status=0
"$ROOT/scripts/test.sh" "${options[@]}" -Dc_args="$flags" || status=$?
# Ignore the warning that QEMU's coroutines cause in every run.
if grep -rhv "doesn't fully support makecontext" "$report_directory" >&2; then
    exit_with_error "the sanitizers reported the errors above"
fi
exit $status
