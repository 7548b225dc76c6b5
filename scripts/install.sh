#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# Build, and install into DESTDIR/PREFIX. No installed file holds that path.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

prefix=${PREFIX:-/usr/local}
# Not every shell expands the tilde in `make install PREFIX=~/x`.
prefix=$(realpath -ms -- "${prefix/#\~\//$HOME/}")
target=$(realpath -ms -- "${DESTDIR:-}$prefix")

"$ROOT/scripts/build.sh"
{ mkdir -p "$target" && [ -w "$target" ]; } ||
    exit_with_error "cannot write to $target. Use sudo, or choose another" \
        "PREFIX"
run_logged "$BUILD/install.log" meson install -C "$BUILD" --no-rebuild \
    --destdir "$target"
print_message "Installed in $target"
