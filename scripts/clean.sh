#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# Empty the build directory, but for the downloads.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

[ -d "$BUILD" ] || exit 0
# BUILD is the user's to set, so it could name anything.
[ "$BUILD" = "$ROOT/build" ] || [ -f "$BUILD/.configured" ] ||
    exit_with_error "$BUILD is not one of this project's build directories"
find "$BUILD" -mindepth 1 -maxdepth 1 ! -path "$DOWNLOADS" -exec rm -rf {} +
