#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# Run a cmocka program. It reports a skip as "not ok", which TAP takes for a
# failure.
set -o pipefail
read -ra emulator <<<"${MESON_EXE_WRAPPER:-}"
"${emulator[@]}" "$@" | sed 's/^not \(ok [0-9]* # SKIP\)/\1/'
