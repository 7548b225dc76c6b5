# SPDX-License-Identifier: MIT
# Download from other Debian suites and architectures without touching the
# system's apt configuration. Source it after lib.sh.
# shellcheck shell=bash

DEBIAN_KEYRING=/usr/share/keyrings/debian-archive-keyring.gpg

# The Debian mirror that this system already uses.
get_debian_mirror() {
    # shellcheck disable=SC2016
    apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE)' |
        awk '$2 ~ /^(bookworm|trixie|sid|(old)*stable)$/ && !found++ { print $1 }'
}

# run_private_apt DIR ARGUMENT...: apt-get with all of its state under DIR.
run_private_apt() {
    local dir=$1
    shift
    apt-get -q -o Dir::Etc::sourcelist="$dir/sources.list" \
        -o Dir::Etc::sourceparts=- -o Dir::State::lists="$dir/lists" \
        -o Dir::State::status="$dir/status" -o Dir::Cache="$dir/cache" \
        -o Acquire::Languages=none -o APT::Sandbox::User="$(id -un)" "$@"
}

# init_private_apt DIR deb|deb-src SUITE [APT-OPTION...]
init_private_apt() {
    local dir=$1 type=$2 suite=$3 mirror
    shift 3
    mirror=$(get_debian_mirror)
    [ -n "$mirror" ] || return 1
    mkdir -p "$dir/lists/partial" "$dir/cache/archives/partial"
    : >"$dir/status"
    echo "$type [signed-by=$DEBIAN_KEYRING] $mirror $suite main" \
        >"$dir/sources.list"
    run_private_apt "$dir" "$@" --error-on=any update
}
