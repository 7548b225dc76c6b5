#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# graft.sh [--originals-only]: graft the project onto the unpacked QEMU tree,
# with links for our directories and machine/patches for QEMU's own files.
#
# Patches always start from saved originals and a file is replaced only when
# it differs. So this is safe to repeat or interrupt, and an edited patch
# rebuilds only what it changes.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

ORIGINALS=$QEMU_DIR/originals
STAGE=$QEMU_DIR/stage

create_link() {
    local target=$ROOT/$1 name=$QEMU_SRC/$2
    [ "$(readlink "$name")" = "$target" ] && return
    mkdir -p "$(dirname "$name")"
    ln -sfn "$target" "$name"
}

# copy_atomically FROM TO: TO is never partly written.
copy_atomically() {
    install -D -m 644 "$1" "$2.part"
    mv "$2.part" "$2"
}

save_originals() {
    local file
    for file in pythondeps.toml $(sed -n 's|^--- a/||p' "${patches[@]}"); do
        [ -f "$ORIGINALS/$file" ] ||
            copy_atomically "$QEMU_SRC/$file" "$ORIGINALS/$file"
    done
}

apply_patches() {
    local patch file
    rm -rf "$STAGE"
    cp -r "$ORIGINALS" "$STAGE"
    for patch in "${patches[@]}"; do
        apply_patch "$STAGE" "$patch"
    done
    # Only QEMU's own Python tests need these, and Debian's tarball lacks them.
    sed -Ei 's/^"?(pycotap|qemu|qemu\.qmp|setuptools|wheel)"? =/# &/' \
        "$STAGE/pythondeps.toml"
    while IFS= read -r file; do
        cmp -s "$STAGE/$file" "$QEMU_SRC/$file" ||
            copy_atomically "$STAGE/$file" "$QEMU_SRC/$file"
    done < <(find "$STAGE" -type f ! -name '*.part' -printf '%P\n')
    rm -rf "$STAGE"
}

mapfile -t patches < <(list_patches)
save_originals
[ "${1:-}" != --originals-only ] || exit 0
while read -r project_path qemu_path _; do
    create_link "$project_path" "$qemu_path"
done < <(grep -v '^#' "$ROOT/machine/graft.txt")
apply_patches
