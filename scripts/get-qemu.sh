#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# Unpack QEMU's source into the build directory, unless it is there already.
#
# QEMU_SOURCE names a tree or tarball; the tree is copied, never changed.
# Otherwise the tarball is Debian's source package, authenticated by apt.
# QEMU_SERIES selects the series. Without it, the newest series that apt can
# provide is used. QEMU_SUITES replaces the list of Debian suites to search.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=scripts/private-apt.sh
. "$ROOT/scripts/private-apt.sh"

# Newest first. Each has a directory in machine/patches.
SUPPORTED_SERIES=(11.1 10.0)
declare -A DEFAULT_SUITES=(
    [11.1]="trixie-backports forky sid"
    [10.0]="trixie bookworm-backports"
)
# Holds the path of the tree or tarball that QEMU_SRC was unpacked from.
SOURCE_STAMP=$QEMU_SRC/.source

# download_from_suite SERIES SUITE TARBALL: fail if SUITE has another series.
download_from_suite() {
    local series=$1 suite=$2 tarball=$3 apt_directory=$DOWNLOADS/apt-$2 name
    local request=(source --tar-only --download-only qemu)
    init_private_apt "$apt_directory" deb-src "$suite" || return 1
    # A "~" in the version marks a release candidate.
    name=$(run_private_apt "$apt_directory" --print-uris "${request[@]}" |
        awk '$2 ~ /^qemu_[^~]*\.orig\.tar\.xz$/ { print $2 }')
    if [[ $name != "qemu_$series".* ]]; then
        print_message "$suite has ${name:-no QEMU release}, not QEMU $series"
        return 1
    fi
    print_message "Downloading $name"
    (cd "$apt_directory" && run_private_apt "$apt_directory" "${request[@]}") &&
        mv "$apt_directory/$name" "$tarball"
}

# find_debian_tarball SERIES: print the path of its cached or new download.
find_debian_tarball() {
    local series=$1 suite tarball log=$DOWNLOADS/qemu.log
    mkdir -p "$DOWNLOADS"
    for suite in ${QEMU_SUITES:-${DEFAULT_SUITES[$series]}}; do
        tarball=$DOWNLOADS/qemu-$series-$suite.tar.xz
        if [ ! -f "$tarball" ] && has_apt; then
            print_message "Downloading the QEMU $series source from Debian" \
                "$suite"
            download_from_suite "$series" "$suite" "$tarball" >"$log" 2>&1 ||
                tail -n 2 "$log" >&2
            rm -rf "$DOWNLOADS/apt-$suite"
        fi
        if [ -f "$tarball" ]; then
            echo "$tarball"
            return
        fi
    done
    return 1
}

# Print the tarball of the first of accepted_series that apt can provide.
select_debian_tarball() {
    local series unavailable=
    for series in "${accepted_series[@]}"; do
        [ -z "$unavailable" ] ||
            print_message "warning: apt has no QEMU $unavailable source;" \
                "falling back to QEMU $series. For $unavailable, run:" \
                "make QEMU_SOURCE=TREE-OR-TARBALL"
        find_debian_tarball "$series" && return
        unavailable=$series
    done
    exit_with_error "found no QEMU source through apt. Get a release of" \
        "$accepted_text from https://www.qemu.org/download/ and run:" \
        "make QEMU_SOURCE=TREE-OR-TARBALL"
}

is_accepted_tree() {
    [[ " ${accepted_series[*]} " == *" $(get_qemu_series "$1") "* ]]
}

# check_tree TREE NAME: NAME is what messages call TREE.
check_tree() {
    local tree=$1 name=$2 version
    [[ -f $tree/VERSION && -f $tree/qemu-options.hx ]] ||
        exit_with_error "$name is not QEMU's source"
    version=$(cat "$tree/VERSION")
    # x.y.50 and above are development snapshots of the next series.
    if ! is_accepted_tree "$tree" || [[ ! $version =~ \.[1-4]?[0-9]$ ]]; then
        exit_with_error "$name is QEMU $version; expected a release of" \
            "$accepted_text"
    fi
}

unpack_source() {
    local source=$1 destination=$2
    mkdir -p "$destination"
    if [ -d "$source" ]; then
        check_tree "$source" "$source"
        tar -C "$source" --exclude=./.git --exclude=./build -c . |
            tar -C "$destination" -x
    else
        tar -C "$destination" --no-same-owner --strip-components=1 -xf "$source" ||
            exit_with_error "$source is not a readable tarball"
        check_tree "$destination" "$source"
    fi
}

accepted_series=("${SUPPORTED_SERIES[@]}")
if [ -n "${QEMU_SERIES:-}" ]; then
    [ -n "${DEFAULT_SUITES[$QEMU_SERIES]:-}" ] ||
        exit_with_error "QEMU_SERIES is '$QEMU_SERIES'; expected one of:" \
            "${SUPPORTED_SERIES[*]}"
    accepted_series=("$QEMU_SERIES")
fi
accepted_text=${accepted_series[*]/%/.x}
accepted_text=${accepted_text// / or }

source=${QEMU_SOURCE:+$(realpath -m "$QEMU_SOURCE")}
if [ -f "$SOURCE_STAMP" ] && is_accepted_tree "$QEMU_SRC" &&
    [[ -z $source || $source == "$(cat "$SOURCE_STAMP")" ]]; then
    exit 0
fi
source=${source:-$(select_debian_tarball)}
[ -e "$source" ] || exit_with_error "QEMU_SOURCE: $source does not exist"

# The tree takes its final name only when it is complete, and the old one stays
# until the new one is known to be usable.
rm -rf "$QEMU_DIR.part"
trap 'rm -rf "$QEMU_DIR.part"' EXIT
unpack_source "$source" "$QEMU_DIR.part/src"
echo "$source" >"$QEMU_DIR.part/src/${SOURCE_STAMP##*/}"
rm -f "$SOURCE_STAMP"
rm -rf "$QEMU_DIR"
mv "$QEMU_DIR.part" "$QEMU_DIR"
print_message "Unpacked QEMU $(cat "$QEMU_SRC/VERSION")"
