# shellcheck shell=bash disable=SC2154 # deploy/bootstrap.sh sets $deps
# Part of deploy/bootstrap.sh: downloads the compilers and libraries that build warmjit for other
# systems, namely RHEL 8, manylinux wheels and aarch64.

# Downloads RHEL 8's versions of gcc, glibc and the kernel headers, and the oldest usable CMake.
fetch_old_toolchain() {
    if [[ $(uname -m) != x86_64 ]]; then
        say "the toolchain with glibc 2.28 is set up for x86-64 only, and this is $(uname -m)"
        exit 1
    fi
    conda_once old-toolchain gcc_impl_linux-64=8.5 sysroot_linux-64=2.28 cmake=3.18
    # msgpack-c gets its own folder, because the package depends on Boost, which needs a newer zstd.
    conda_once old-msgpack --no-deps msgpack-c=3.3
    conda_once old-libcurl --no-deps libcurl=7.61
}

# Downloads the oldest version of each library that warmjit supports, or else the oldest version
# that conda-forge has.
fetch_old_libraries() {
    conda_once old-libraries --no-deps libuv=1.40 sqlite=3.26 openssl=1.1.1a zstd=1.4.0 jansson=2.7 \
        libhiredis=1.0.2 cmocka=2.0
}

# Downloads the libraries that the wheel bundles. Users run these very copies, so the versions are
# current. conda-forge builds them for glibc 2.28 or older.
fetch_wheel_libraries() {
    conda_once wheel-libraries libuv=1.52 libsqlite=3.54 libopenssl-static=3.6 zstd-static=1.5 \
        jansson=2.15 libhiredis=1.3
}

# Downloads the aarch64 NVRTC, and unpacks Debian 12's arm64 libraries into .deps/aarch64, which is
# the root directory for the cross compiler and for qemu.
fetch_aarch64() {
    wheels aarch64-nvrtc --platform manylinux2014_aarch64 --platform manylinux_2_28_aarch64 \
        nvidia-cuda-nvrtc==13.0.88
    local packages=(libc6-dev libgcc-s1 libuv1-dev libsqlite3-dev libssl-dev libzstd-dev libjansson-dev
        libhiredis-dev libmsgpack-dev libcmocka-dev) link
    is_installed aarch64 "${packages[@]}" && return
    if [[ -z $(debian_mirror) ]]; then
        say "the arm64 libraries come from Debian, and apt has no lists of it; on Debian, run apt-get update"
        exit 1
    fi
    say "unpacking Debian 12's arm64 libraries"
    unpack_debian aarch64 bookworm arm64 "${packages[@]}"
    # Make absolute symbolic links relative, because an absolute link would lead out of that root.
    while read -r link; do
        ln -sfnr "$deps/aarch64$(readlink "$link")" "$link"
    done < <(find "$deps/aarch64" -type l -lname '/*')
    mark_installed aarch64 "${packages[@]}"
}
