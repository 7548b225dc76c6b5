#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# build.sh [--host-only] [MESON-OPTION...]: set up, configure once, and build.
# --host-only leaves out QEMU and the firmware. A build directory remembers it.

if [ "${1:-}" = --host-only ]; then
    export BUILD=${BUILD:-$(dirname "$0")/../build-host}
    set -- -Dqemu=false -Dfirmware=false "${@:2}"
fi
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

# Written last, so that an interrupted configuration does not count as complete.
STAMP=$BUILD/.configured
# A build directory keeps its compiler until CC names another.
COMPILER_FILE=$BUILD/.compiler

check_path() {
    [[ $1 != *[[:space:]:]* ]] ||
        exit_with_error "QEMU cannot be built in a path with a space or a" \
            "colon: '$1'. Move the checkout"
    [[ $1 != *[\"\'\\\$\`]* ]] ||
        exit_with_error "QEMU cannot be built in a path with a quote, a" \
            "backslash or a dollar sign: '$1'. Move the checkout"
}

# Both builds hold absolute paths and the compiler, so a change in either
# needs a new configuration.
is_configured() {
    [ -f "$BUILD/build.ninja" ] && [ -f "$STAMP" ] &&
        [ "$(head -n 1 "$STAMP")" = "$ROOT $BUILD $CC" ]
}

# The tree is relocatable, so install.sh can treat PREFIX as a DESTDIR.
configure_project() {
    print_message "Configuring in $BUILD"
    [ ! -f "$STAMP" ] || rm -f "$QEMU_OBJ/.configured"
    rm -rf "$STAMP" "$BUILD"/{build.ninja,meson-private}
    echo "$CC" >"$COMPILER_FILE"
    run_logged "$BUILD/configure.log" meson setup --prefix=/ "$@" "$BUILD" "$ROOT"
    printf '%s\n' "$ROOT $BUILD $CC" "$@" >"$STAMP"
}

# Before version 1.7, meson's own default target builds the tests as well.
list_default_targets() {
    python3 -c 'import json, os, sys
for target in json.load(sys.stdin):
    if target["build_by_default"]:
        print(os.path.relpath(target["filename"][0], sys.argv[1]))' "$BUILD" \
        <"$BUILD/meson-info/intro-targets.json"
}

export CC=${CC:-$(cat "$COMPILER_FILE" 2>/dev/null || echo cc)}
read -ra compiler <<<"$CC"
"$ROOT/scripts/check-compiler.sh" "${compiler[@]}"

options=("$@")
[ ! -f "$STAMP" ] || mapfile -t -s 1 options <"$STAMP"
groups=(host)
if [[ " ${options[*]} " != *" -Dqemu=false "* ]]; then
    check_path "$ROOT"
    check_path "$BUILD"
    groups+=(qemu firmware)
fi
"$ROOT/scripts/packages.sh" "${groups[@]}"
[[ ${groups[*]} != *qemu* ]] || "$ROOT/scripts/get-qemu.sh"
mkdir -p "$BUILD"
is_configured || configure_project "${options[@]}"
run_logged "$BUILD/configure.log" ninja -C "$BUILD" build.ninja
mapfile -t targets < <(list_default_targets)
run_ninja "$BUILD" "${targets[@]}"
