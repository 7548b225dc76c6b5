#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# run-fuzzer.sh PROGRAM MAX-LENGTH [SEED-PATTERN...]
# A short seeded run, or one of FUZZ_SECONDS with a fresh seed.
set -euo pipefail

SHORT_RUNS=3000
program=$1
max_length=$2
shift 2

corpus=$program.corpus
rm -rf "$corpus"
mkdir "$corpus"
count=0
for pattern in "$@"; do
    for seed in "$RSNPU_SOURCE_DIR"/$pattern; do
        cp "$seed" "$corpus/seed-$((count += 1))"
    done
done

if [ -n "${FUZZ_SECONDS:-}" ]; then
    length=(-max_total_time="$FUZZ_SECONDS")
else
    length=(-seed=1 -runs="$SHORT_RUNS")
fi
G_SLICE=always-malloc exec "$program" "${length[@]}" -max_len="$max_length" \
    -timeout=60 -print_final_stats=1 -artifact_prefix="$program-" "$corpus"
