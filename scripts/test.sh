#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# test.sh [ARGUMENT-OF-build.sh...]: build, run the tests, and count them.
# TESTS holds arguments for `meson test`. RSNPU_TEST_DATA names the directory that
# holds third-party/; without it, the tests that need that data are skipped.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

if [ -n "${RSNPU_TEST_DATA:-}" ]; then
    [ -d "$RSNPU_TEST_DATA/third-party" ] ||
        exit_with_error "RSNPU_TEST_DATA: $RSNPU_TEST_DATA has no" \
            "third-party directory"
    RSNPU_TEST_DATA=$(realpath "$RSNPU_TEST_DATA")
fi
"$ROOT/scripts/packages.sh" test debug
"$ROOT/scripts/build.sh" "$@"

read -ra selection <<<"${TESTS:-}"
log=$BUILD/meson-logs/testlog.json
rm -f "$log"
status=0
# Tests that call make must not inherit this make's settings.
env -u MAKEFLAGS -u MAKELEVEL -u BUILD -u TESTS \
    meson test -C "$BUILD" --print-errorlogs "${selection[@]}" || status=$?
[ -f "$log" ] || exit_with_error "no test ran"
"$ROOT/scripts/count-tests.py" "$log"
exit $status
