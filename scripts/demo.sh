#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# Classify handwritten digits on the virtual machine. DIGIT=N shows another.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

IMAGE_SIZE=8
SHADES=' .:-=+*#%@'

count=$(wc -l <"$ROOT/host-tools/demo/labels.txt")
digit=${DIGIT:-0}
if ! [[ $digit =~ ^(0|[1-9][0-9]{0,5})$ ]] || ((digit >= count)); then
    exit_with_error "DIGIT must be a number from 0 to $((count - 1))"
fi
temporary_directory=$(mktemp -d)
trap 'rm -rf "$temporary_directory"' EXIT
cp "$ROOT"/host-tools/demo/{digits.tflite,*.bin,labels.txt} "$temporary_directory"
cd "$temporary_directory"
printf '%s\n' zero one two three four five six seven eight nine >names.txt

print_heading() { printf '\n== %s\n\n' "$*"; }

# Show the command as the user could type it, then run it.
run_rsnpu() {
    printf '$ rsnpu %s\n' "$*"
    "$BUILD/bin/rsnpu" "$@"
}

draw_image() {
    od -An -v -td1 -w$IMAGE_SIZE "$1" | awk -v shades="$SHADES" '{
        row = "    |"
        for (i = 1; i <= NF; i++) {
            shade = substr(shades, int(($i + 128) * length(shades) / 256) + 1, 1)
            row = row shade shade
        }
        print row "|"
    }'
}

print_heading "The input: a handwritten $(sed -n "$((digit + 1))p" labels.txt)," \
    "${IMAGE_SIZE}x$IMAGE_SIZE pixels, that the model never saw in training"
dd if=samples.bin of=digit.bin bs=$((IMAGE_SIZE * IMAGE_SIZE)) \
    skip="$digit" count=1 status=none
draw_image digit.bin

print_heading "The answer, from firmware that drives the NPU in QEMU"
run_rsnpu run digits.tflite --input digit.bin --classes names.txt

print_heading "The check: every layer against the reference"
run_rsnpu check digits.tflite --input digit.bin

print_heading "The cycles per layer"
run_rsnpu compile digits.tflite -o package >report
sed '/^$/Q' report

print_heading "All $count held-out digits"
run_rsnpu run digits.tflite --input samples.bin --labels labels.txt \
    --output out.bin | grep -E '^(\$|Accuracy)'
cmp out.bin results.bin ||
    exit_with_error "the results differ from TensorFlow Lite's"
echo "Every output byte equals TensorFlow Lite's."

print_heading "Next: your own model"
echo "$(realpath --relative-base="$ROOT" "$BUILD")/bin/rsnpu run" \
    "MODEL.tflite --random 1 --report profile.html"
echo
echo "The files above are in host-tools/demo. The digits are by E. Alpaydin and"
echo "C. Kaynak, from the UCI Machine Learning Repository."
