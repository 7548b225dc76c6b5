#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# packages.sh GROUP...: install what these groups of packages.txt lack.
# Without apt, list it and fail.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

# probe_system KIND:NAME: whether the command, library or file is present.
probe_system() {
    local name=${1#*:}
    case ${1%%:*} in
    command) has_command "$name" ;;
    library) pkg-config --exists "$name" ;;
    header) cc -E - <<<"#include <$name>" ;;
    python) python3 -c "import $name" ;;
    file) [ -e "$name" ] ;;
    *) false ;;
    esac >/dev/null 2>&1
}

# A program may come from anywhere. For anything else, dpkg decides.
is_present() {
    local package=$1 probe=$2
    if [[ $probe == command:* ]] || ! has_apt; then
        probe_system "$probe"
    else
        [ "$(dpkg-query -Wf '${db:Status-Status}\n' "$package" 2>/dev/null |
            head -n 1)" = installed ]
    fi
}

run_as_root() {
    local prefix=()
    [ "$(id -u)" = 0 ] || prefix=(sudo)
    "${prefix[@]}" env DEBIAN_FRONTEND=noninteractive "$@"
}

install_with_apt() {
    # An installation that was interrupted blocks all others.
    [ -z "$(dpkg --audit)" ] || run_as_root dpkg --configure -a || true
    # Ignore an unreachable source: the installation fails if it needs it.
    run_as_root apt-get update || true
    run_as_root apt-get install --yes --no-install-recommends "$@"
}

packages=()
descriptions=()
while read -r group package probe; do
    if [[ " $* " == *" $group "* && " ${packages[*]} " != *" $package "* ]] &&
        ! is_present "$package" "$probe"; then
        packages+=("$package")
        descriptions+=("  ${probe/:/ } (Debian: $package)")
    fi
done < <(grep -v '^#' "$ROOT/scripts/packages.txt")
[ ${#packages[@]} -gt 0 ] || exit 0

if ! has_apt; then
    exit_with_error "this system has no apt. Install these, then run make" \
        "again:" "$(printf '\n%s' "${descriptions[@]}")"
fi
if [ "$(id -u)" != 0 ] && ! has_command sudo; then
    exit_with_error "packages are missing and there is no sudo. As root, run:" \
        "apt-get install ${packages[*]}"
fi
print_message "Installing missing packages: ${packages[*]}"
mkdir -p "$DOWNLOADS"
run_logged "$DOWNLOADS/packages.log" install_with_apt "${packages[@]}"
