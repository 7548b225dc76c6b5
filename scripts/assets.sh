#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# Download the MLPerf Tiny models (MLCommons, Apache-2.0) as
# ASSETS/NAME/model.tflite. ASSETS_URL names a mirror of that repository.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

COMMIT=1afd2c9820f795965a6134facd0b4dfae41ef23f
URL=${ASSETS_URL:-https://raw.githubusercontent.com/mlcommons/tiny/$COMMIT}

"$ROOT/scripts/packages.sh" assets
while read -r name task file hash; do
    download_file "$URL/benchmark/training/$task/trained_models/$file" "$hash" \
        "$ASSETS/$name/model.tflite"
done < <(grep -v '^#' "$ROOT/scripts/assets.txt")
print_message "The MLPerf Tiny models are in $ASSETS"
