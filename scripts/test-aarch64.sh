#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# Cross-build rsnpu, librsnpu and the unit tests for 64-bit Arm, and run them
# under qemu-aarch64. It needs neither our QEMU nor the RISC-V compiler.
# The arm64 libraries are unpacked into a private sysroot, so the system gains
# no foreign architecture. TESTS holds arguments for `meson test`.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=scripts/private-apt.sh
. "$ROOT/scripts/private-apt.sh"

# Debian 12 has no AArch64 GCC 16, and clang is a cross compiler as it is.
export CC=clang-$CLANG_VERSION
TRIPLET=aarch64-linux-gnu
WORK=$BUILD/aarch64
SYSROOT=$DOWNLOADS/sysroot-arm64
CROSS_FILE=$BUILD/aarch64.ini
TIMEOUT_MULTIPLIER=10
DEMO=$ROOT/host-tools/demo

list_libraries() {
    awk '$1 == "host" && $2 ~ /^lib.*-dev$/ { print $2 }' \
        "$ROOT/scripts/packages.txt"
    # clang links with the start-up files and libgcc of this package.
    echo libgcc-12-dev
}

# Links such as libz.so are absolute, and would lead out of the sysroot.
make_links_relative() {
    local link
    while IFS= read -r -d '' link; do
        ln -sfnr "$1$(readlink "$link")" "$link"
    done < <(find "$1" -type l -lname '/*' -print0)
}

# The suite is the system's own, so that the binaries run on the same release.
make_sysroot() {
    local apt=$DOWNLOADS/apt-arm64 staging=$SYSROOT.part suite package packages
    local arm64=(-o APT::Architecture=arm64 -o APT::Architectures=arm64)

    [ "$(cat "$SYSROOT/.packages" 2>/dev/null)" != "$(list_libraries)" ] || return 0
    has_apt ||
        exit_with_error "the arm64 sysroot is made from Debian packages," \
            "with apt"
    suite=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    mapfile -t packages < <(list_libraries)
    print_message "Downloading Debian's arm64 libraries into $SYSROOT"
    rm -rf "$staging" "$SYSROOT"
    mkdir -p "$staging"
    run_logged "$apt.log" init_private_apt "$apt" deb "$suite" "${arm64[@]}"
    run_logged "$apt.log" run_private_apt "$apt" "${arm64[@]}" --yes --download-only \
        --no-install-recommends install "${packages[@]}"
    for package in "$apt"/cache/archives/lib*.deb \
        "$apt"/cache/archives/{*-dev,zlib1g,shared-mime-info}_*.deb; do
        dpkg-deb --extract "$package" "$staging"
    done
    make_links_relative "$staging"
    list_libraries >"$staging/.packages"
    mv "$staging" "$SYSROOT"
    rm -rf "$apt"
}

write_cross_file() {
    cat >"$CROSS_FILE" <<EOF
[binaries]
c = ['$CC', '--target=$TRIPLET']
c_ld = 'lld-$CLANG_VERSION'
ar = 'llvm-ar-$CLANG_VERSION'
strip = 'llvm-strip-$CLANG_VERSION'
pkgconfig = 'pkg-config'
exe_wrapper = ['qemu-aarch64', '-L', '$SYSROOT']

[properties]
sys_root = '$SYSROOT'
pkg_config_libdir = ['$SYSROOT/usr/lib/$TRIPLET/pkgconfig', '$SYSROOT/usr/share/pkgconfig']

[built-in options]
c_args = ['--sysroot=$SYSROOT']
c_link_args = ['--sysroot=$SYSROOT']

[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'aarch64'
endian = 'little'
EOF
}

# check_demo CPU KERNELS: on that core, rsnpu picks those kernels and is exact.
check_demo() {
    local output=$WORK/demo-results.bin report
    report=$(env -u RSNPU_KERNELS qemu-aarch64 -cpu "$1" -L "$SYSROOT" \
        "$WORK/bin/rsnpu" run "$DEMO/digits.tflite" --backend engine \
        --input "$DEMO/samples.bin" --output "$output")
    [[ $report == *" $2 kernels"* ]] ||
        exit_with_error "rsnpu did not choose $2 on a $1"
    cmp "$output" "$DEMO/results.bin" ||
        exit_with_error "the $2 kernels give wrong results"
    print_message "$1: the $2 kernels give the demo's results"
}

"$ROOT/scripts/packages.sh" host aarch64
mkdir -p "$BUILD" "$DOWNLOADS"
make_sysroot
write_cross_file
BUILD=$WORK TESTS="--suite unit --timeout-multiplier $TIMEOUT_MULTIPLIER ${TESTS:-}" \
    "$ROOT/scripts/test.sh" --host-only --cross-file "$CROSS_FILE"
check_demo cortex-a53 neon
check_demo cortex-a76 neon-dotprod
print_message "rsnpu for a board is $WORK/host-tools/rsnpu"
