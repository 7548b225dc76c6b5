#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# Make a source tarball, and a binary one of the installed tree.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

DIST=$BUILD/dist
STAGE=$DIST/stage

# create_tarball NAME: turn the staged directory of that name into a tarball.
create_tarball() {
    tar -C "$STAGE" --sort=name --owner=0 --group=0 --numeric-owner \
        -czf "$STAGE/$1.tar.gz" "$1"
    mv "$STAGE/$1.tar.gz" "$DIST"
    echo "$DIST/$1.tar.gz"
}

source_name=rsnpu-$(get_project_version)
binary_name=$source_name-linux-$(uname -m)
rm -rf "$STAGE"
trap 'rm -rf "$STAGE"' EXIT
mkdir -p "$STAGE/$source_name"

list_project_files --tracked | tar -C "$ROOT" -c --verbatim-files-from -T - |
    tar -C "$STAGE/$source_name" -x
create_tarball "$source_name"
DESTDIR='' PREFIX=$STAGE/$binary_name "$ROOT/scripts/install.sh" 2>/dev/null ||
    exit_with_error "the installation failed; try make install"
create_tarball "$binary_name"
