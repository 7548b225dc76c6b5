#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# Run the benchmark on the third-party test data, or else on the assets.
# BENCH_FLAGS holds further arguments for it.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

if [ -n "${RSNPU_TEST_DATA:-}" ]; then
    models=$RSNPU_TEST_DATA/third-party/models
else
    "$ROOT/scripts/assets.sh"
    models=$ASSETS
fi
read -ra flags <<<"${BENCH_FLAGS:-}"
exec python3 -B "$ROOT/host-tools/bench/bench.py" --build "$BUILD" \
    --models "$models" "${flags[@]}"
