# SPDX-License-Identifier: MIT
# Paths and helpers shared by the scripts in this directory. Source it.
# shellcheck shell=bash disable=SC2034

set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
BUILD=$(realpath -m "${BUILD:-$ROOT/build}")
DOWNLOADS=$(realpath -m "${DOWNLOADS:-$ROOT/build/downloads}")
ASSETS=${ASSETS:-$ROOT/assets}
QEMU_DIR=$BUILD/qemu
QEMU_SRC=$QEMU_DIR/src
QEMU_OBJ=$QEMU_DIR/obj
# The version of the clang tools that lint, format, fuzz and cross-build.
CLANG_VERSION=22

print_message() { printf '%s\n' "$*" >&2; }

exit_with_error() {
    print_message "error: $*"
    exit 1
}

has_command() { command -v "$1" >/dev/null; }

has_apt() { has_command apt-get && has_command dpkg-query; }

# run_logged LOG COMMAND...: run quietly, and show the end of LOG on failure.
run_logged() {
    local log=$1
    shift
    "$@" >"$log" 2>&1 && return
    tail -n 30 "$log" >&2
    exit_with_error "$1 failed; its full output is in $log"
}

# download_file URL SHA256 FILE: FILE appears only once it is complete and verified.
download_file() {
    local url=$1 hash=$2 file=$3
    if [ -f "$file" ] && sha256sum --status -c <<<"$hash  $file"; then
        return
    fi
    print_message "Downloading $url"
    mkdir -p "$(dirname "$file")"
    if ! curl --fail --location --silent --show-error -o "$file.part" "$url"
    then
        rm -f "$file.part"
        exit_with_error "could not download $url"
    fi
    if ! sha256sum --status -c <<<"$hash  $file.part"; then
        rm -f "$file.part"
        exit_with_error "$url does not have the expected SHA-256 $hash"
    fi
    mv "$file.part" "$file"
}

# run_ninja DIR TARGET...: show progress only to a terminal, where it is one line.
run_ninja() {
    local quiet=()
    [ -t 1 ] || quiet=(--quiet)
    (cd "$1" && ninja "${quiet[@]}" "${@:2}") >&2
}

# list_project_files [--tracked]: relative to ROOT, in a clone or a source tarball.
# shellcheck disable=SC2120
list_project_files() {
    local untracked=(--others --exclude-standard)
    [ "${1:-}" != --tracked ] || untracked=()
    if [ -e "$ROOT/.git" ]; then
        git -C "$ROOT" -c core.quotePath=off ls-files --cached "${untracked[@]}"
    else
        find "$ROOT" \( -path "$ROOT/build*" -o -path "$ROOT/assets" \
            -o -name __pycache__ \) -prune -o ! -type d -printf '%P\n'
    fi
}

get_project_version() {
    sed -n "s/^  version: '\(.*\)',/\1/p" "$ROOT/meson.build"
}

# get_qemu_series TREE: print its series, such as 11.1.
get_qemu_series() { cut -d . -f 1,2 "$1/VERSION"; }

# Print the paths of the patches for QEMU_SRC, in the order of their numbers.
list_patches() {
    find "$ROOT"/machine/patches/{common,"$(get_qemu_series "$QEMU_SRC")"} \
        -name '*.patch' -printf '%f %p\n' | sort | cut -d ' ' -f 2-
}

# apply_patch DIRECTORY PATCH: fuzz could put a hunk in the wrong #if block.
apply_patch() {
    patch -d "$1" -p1 --silent --batch --forward --fuzz=0 \
        --no-backup-if-mismatch <"$2" ||
        exit_with_error "$2 does not apply to QEMU $(cat "$QEMU_SRC/VERSION")"
}
