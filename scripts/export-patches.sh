#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# Export the QEMU side as a series that `git am` applies to a clean QEMU tree,
# and check it with that tree's checkpatch.pl. It is signed off in your name.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

PATCHES=${PATCHES:-$BUILD/patches}
# It makes QEMU build our directories, so it must follow them.
LAST_PATCH=0001-build-graft.patch

set_git_identity() {
    local name email
    name=$(git -C "$ROOT" config user.name || id -un)
    email=$(git -C "$ROOT" config user.email || echo "$(id -un)@$(uname -n)")
    export GIT_{AUTHOR,COMMITTER}_NAME="$name" GIT_{AUTHOR,COMMITTER}_EMAIL="$email"
    # Ignore the user's hooks, signing and format settings.
    export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
}

commit_all() {
    git add --all
    git commit --quiet --signoff --file=-
}

commit_patch() {
    apply_patch . "$1"
    sed -e 's/^Subject: //' -e '/^\(--- \|diff \)/,$d' "$1" | commit_all
}

# Leave out patches, and the .mak file, which has its own line in graft.txt.
commit_graft() {
    local project_path=$1 qemu_path=$2 subject=$3 file
    while IFS= read -r file; do
        if [[ $file == "$project_path" ||
            ($file == "$project_path"/* && $file != *.patch && $file != *.mak) ]]; then
            install -D -m 644 "$ROOT/$file" "$qemu_path${file#"$project_path"}"
        fi
    done < <(list_project_files)
    printf '%s\n\nThis is %s of rsnpu %s.\n' "$subject" "$project_path" \
        "$(get_project_version)" | commit_all
}

commit_series() {
    local patch project_path qemu_path subject
    git init --quiet --initial-branch=main
    echo "QEMU $(cat "$QEMU_SRC/VERSION")" | commit_all
    git tag clean
    while IFS= read -r patch; do
        commit_patch "$patch"
    done < <(list_patches | grep -v "/$LAST_PATCH$")
    while read -r project_path qemu_path subject; do
        commit_graft "$project_path" "$qemu_path" "$subject"
    done < <(grep -v '^#' "$ROOT/machine/graft.txt")
    commit_patch "$(list_patches | grep "/$LAST_PATCH$")"
}

check_series() {
    local log=$work/checkpatch.log
    (cd "$QEMU_SRC" && perl scripts/checkpatch.pl --color=never \
        "$1"/*.patch) >"$log" 2>&1 && return
    grep -A 2 ^ERROR: "$log" >&2
    exit_with_error "checkpatch.pl finds errors in the series"
}

"$ROOT/scripts/packages.sh" patches qemu
"$ROOT/scripts/get-qemu.sh"
"$ROOT/scripts/graft.sh" --originals-only
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
set_git_identity
cp -r "$QEMU_DIR/originals/." "$work/tree"
(cd "$work/tree" && commit_series && git format-patch --quiet -o ../series clean)
check_series "$work/series"
mkdir -p "$PATCHES"
rm -f "$PATCHES"/[0-9][0-9][0-9][0-9]-*.patch
mv "$work"/series/*.patch "$PATCHES"
print_message "The series for QEMU $(cat "$QEMU_SRC/VERSION") is in $PATCHES"
