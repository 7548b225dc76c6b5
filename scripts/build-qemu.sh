#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# Graft, configure when needed, and build the given ninja targets of QEMU.
# QEMU_CONFIGURE_FLAGS adds to the flags of a first configure.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=scripts/private-apt.sh
. "$ROOT/scripts/private-apt.sh"

MIN_MESON_VERSION=1.5.0
PRIVATE_MESON=$DOWNLOADS/meson
# Debian's Python comes first: it is the one that apt's modules belong to.
PYTHON=${PYTHON:-$(PATH=/usr/bin:$PATH command -v python3)}
export PYTHONPATH=$PRIVATE_MESON/usr/lib/python3/dist-packages${PYTHONPATH:+:$PYTHONPATH}

has_recent_meson() {
    "$PYTHON" -c "from mesonbuild import coredata, mesonlib
exit(not mesonlib.version_compare(coredata.version, '>=$MIN_MESON_VERSION'))" 2>/dev/null
}

unpack_backported_meson() {
    local work=$DOWNLOADS/apt-meson
    init_private_apt "$work" deb bookworm-backports &&
        (cd "$work" && run_private_apt "$work" download meson) &&
        dpkg-deb -x "$work"/meson_*.deb "$work/root" &&
        rm -rf "$PRIVATE_MESON" &&
        mv "$work/root" "$PRIVATE_MESON" &&
        rm -rf "$work"
}

# Upstream tarballs carry a meson of their own; Debian's does not.
provide_meson() {
    has_recent_meson && return
    compgen -G "$QEMU_SRC/python/wheels/meson-*.whl" >/dev/null && return
    has_apt ||
        exit_with_error "QEMU needs meson $MIN_MESON_VERSION or newer for" \
            "$PYTHON"
    print_message "Downloading meson for QEMU from Debian bookworm-backports"
    mkdir -p "$DOWNLOADS"
    run_logged "$DOWNLOADS/meson.log" unpack_backported_meson
}

configure_qemu() {
    local extra
    read -ra extra <<<"${QEMU_CONFIGURE_FLAGS:-}"
    print_message "Configuring QEMU $(cat "$QEMU_SRC/VERSION")"
    rm -rf "$QEMU_OBJ"
    mkdir -p "$QEMU_OBJ"
    cd "$QEMU_OBJ"
    run_logged "$QEMU_DIR/configure.log" "$QEMU_SRC/configure" --python="$PYTHON" \
        --target-list=riscv32-softmmu --without-default-features \
        --without-default-devices --with-devices-riscv32=retrosoc \
        --enable-modules --enable-tcg --enable-plugins --enable-pixman \
        --enable-fdt=system --disable-download --disable-install-blobs \
        --disable-docs --disable-tools --disable-debug-info --disable-werror \
        --disable-containers --disable-qom-cast-debug --with-pkgversion=rsnpu \
        --bindir=libexec/rsnpu --libdir=libexec/rsnpu "${extra[@]}"
    touch .configured
}

"$ROOT/scripts/graft.sh"
provide_meson
[ -f "$QEMU_OBJ/.configured" ] || (configure_qemu)
[ -f "$QEMU_OBJ/qemu-system-riscv32" ] ||
    print_message "Building QEMU, which takes a few minutes"
[ $# -eq 0 ] || run_ninja "$QEMU_OBJ" "$@"
