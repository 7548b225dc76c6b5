#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# lint.sh [PATH...]: check format, lint and types, of everything by default.
# It reads the build directory, for compiler flags and generated headers.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

# Past this many states the analyser finds little more, and takes minutes.
ANALYSER_STATES=15000

# select_files PATTERN: print the selected files whose path matches PATTERN.
select_files() { grep -E "$1" <<<"$files" || true; }

# run_check COMMAND...: run it on the files that standard input lists, and
# record a failure.
run_check() { xargs -r -d '\n' "$@" || touch "$failed"; }

# Print each diagnostic without the analyser's execution path.
run_tidy() {
    local options=(-fno-caret-diagnostics -Xclang -analyzer-config
        -Xclang "max-nodes=$ANALYSER_STATES")
    run_check -P "$(nproc)" -I{} "clang-tidy-$CLANG_VERSION" --quiet \
        "${options[@]/#/--extra-arg=}" \
        --header-filter="^(\./|\.\./|$ROOT/)" {} "$@" |
        sed -n '/: \(fatal \)\?error: /,+2p'
}

# list_include_flags PACKAGE...: print their directories as system includes.
list_include_flags() { pkg-config --cflags-only-I "$@" | sed 's/-I/-isystem/g'; }

# The fuzzers are not in this build, so clang-tidy infers their flags from
# another file, which may not use JSON-GLib.
tidy_host() {
    local flags
    read -ra flags < <(list_include_flags json-glib-1.0)
    run_tidy -p "$BUILD" "${flags[@]/#/--extra-arg=}"
}

# QEMU's compile commands have flags that only GCC knows, so these replace them.
tidy_qemu_side() {
    local dir flags
    read -ra flags < <(list_include_flags glib-2.0 pixman-1)
    for dir in "$QEMU_OBJ"{,/hw/riscv/retrosoc/hw/qemu{,/npu}} \
        "$QEMU_SRC"{,/include,/host/include/generic,/target/riscv,/tests/qtest}; do
        flags+=(-isystem "$dir")
    done
    run_tidy -- -std=gnu23 -Wall -Wextra -I. -Iinclude "${flags[@]}" \
        -D_GNU_SOURCE -DCOMPILING_PER_TARGET \
        -DCONFIG_TARGET='"riscv32-softmmu-config-target.h"' \
        -DCONFIG_DEVICES='"riscv32-softmmu-config-devices.h"'
}

# GCC's int32_t is a long on this target, and format strings depend on it.
# Firmware accesses memory at fixed addresses by design.
tidy_firmware() {
    run_tidy --checks=-clang-analyzer-core.FixedAddressDereference \
        -- --target=riscv32-unknown-elf -march=rv32imafdc -std=gnu17 -Wall \
        -Wextra -ffreestanding -I. -Iinclude -I"$BUILD" \
        -U__{,U}INT32_TYPE__ -D__INT32_TYPE__=long \
        -D__UINT32_TYPE__='unsigned long' \
        -I"$BUILD"/target-fw/{examples/digits,baseline/model}
}

lint_c() {
    local sources qemu_side firmware
    select_files '\.[ch]$' |
        run_check "clang-format-$CLANG_VERSION" --dry-run --Werror
    sources=$(select_files '\.c$')
    qemu_side=$(xargs -r grep -l '"qemu/osdep.h"' <<<"$sources" || true)
    firmware=$(select_files '^(target-fw|tests/system|docs/examples)/.*\.c$')
    grep . <<<"$qemu_side" | tidy_qemu_side
    grep . <<<"$firmware" | tidy_firmware
    grep -vxF "$qemu_side"$'\n'"$firmware" <<<"$sources" | tidy_host
}

lint_scripts() {
    select_files '\.(sh|bash)$|^\.ci/run$' |
        run_check shellcheck --external-sources
    select_files '\.py$' | run_check flake8
    select_files '\.py$' | grep -v '^tests/\(support\|system\)/' |
        run_check mypy --strict --ignore-missing-imports --allow-subclassing-any \
            --no-error-summary --cache-dir="$BUILD/mypy"
}

lint_dependencies() {
    select_files '\.([chS]|def)$' | grep -v ^tests/ |
        run_check scripts/check-dependencies.py
}

lint_licences() {
    local file
    for file in $(select_files '\.([chS]|css|sh|py|ld|build)$'); do
        grep -q SPDX-License-Identifier "$file" ||
            { print_message "$file: no SPDX line" && touch "$failed"; }
    done
}

"$ROOT/scripts/packages.sh" lint
[ -f "$BUILD/compile_commands.json" ] || exit_with_error "run make first"
cd "$ROOT"
# Stored packages are generated, and must stay as they were written.
files=$(list_project_files | grep -v ^tests/data/packages/ |
    grep -E "^($(IFS='|' && echo "$*"))" |
    xargs -r -d '\n' ls -d 2>/dev/null) || [ -n "$files" ] ||
    exit_with_error "no file of the project matches: $*"
failed=$BUILD/lint-failed
rm -f "$failed"
set +o pipefail
lint_licences
lint_dependencies
lint_scripts
lint_c
[ ! -e "$failed" ] || exit_with_error "lint failed"
print_message "Lint found nothing in $(wc -l <<<"$files") files"
