#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# check-compiler.sh COMMAND...: fail unless COMMAND is a supported C compiler.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

MIN_GCC_VERSION=16
MIN_CLANG_VERSION=$CLANG_VERSION

# Print the compiler's family and major version. clang defines __GNUC__ too.
identify_compiler() {
    "$@" -E -P -x c - <<'END' | grep .
#ifdef __clang__
clang __clang_major__
#elif defined __GNUC__
GCC __GNUC__
#endif
END
}

identity=$(identify_compiler "$@" 2>/dev/null) || identity=
case $identity in
GCC\ *) [ "${identity#* }" -lt "$MIN_GCC_VERSION" ] || exit 0 ;;
clang\ *) [ "${identity#* }" -lt "$MIN_CLANG_VERSION" ] || exit 0 ;;
esac
exit_with_error "rsnpu is written in C23, and needs GCC $MIN_GCC_VERSION or" \
    "clang $MIN_CLANG_VERSION or newer, but '$*' is" \
    "${identity:-missing or neither}. Set CC to such a compiler. On Debian:" \
    "install clang-$CLANG_VERSION, then run: make CC=clang-$CLANG_VERSION"
