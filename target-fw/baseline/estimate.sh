#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# estimate.sh MODEL.tflite [PROFILE...]: the NPU's speed-up over C on HP.
set -euo pipefail

script_directory=$(dirname "$(readlink -f "$0")")
bin=${RSNPU_BUILD_DIR:-$script_directory/../../build}/bin
model=${1:?usage: estimate.sh MODEL.tflite [soc|ideal|sram|sdram...]}
shift
(($#)) || set -- ideal sram sdram

temp_directory=$(mktemp -d)
trap 'rm -rf "$temp_directory"' EXIT
"$bin/rsnpu" compile "$model" --prefix model -o "$temp_directory/model" --quiet
"$script_directory/../retrosoc-cc" --hart hp -I "$temp_directory/model" \
    "$script_directory"/*.c "$temp_directory/model/model_plan.c" \
    -o "$temp_directory/baseline.elf"

echo "An estimate, not a qualification: the C baseline is taken to retire two"
echo "instructions in every cycle, and never to wait for memory."
for profile; do
    printf '\nNPU memory timing: %s\n' "$profile"
    "$bin/qemu-system-riscv32" -M retrosoc-mini,boot-hart=hp \
        -M "npu-memory=$profile" -nographic -icount shift=0,sleep=off \
        -kernel "$temp_directory/baseline.elf" </dev/null | tr -d '\r'
done
