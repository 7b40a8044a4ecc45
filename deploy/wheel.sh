#!/usr/bin/env bash
# usage: wheel.sh BUILD
# Leaves a manylinux_2_28 wheel in BUILD/dist. `make wheel` runs it.
#
# pip tags a wheel linux_x86_64, which promises nothing. This one is compiled against glibc 2.28, and
# auditwheel gives it the tag only if each of its files needs no more than that.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
build=$(realpath -m "$1")
deps=$(realpath .deps)

export PATH=$deps/venv/bin:$PATH
export CC=$deps/old-toolchain/bin/x86_64-conda-linux-gnu-gcc
# The old msgpack is the one with an archive, and the shim must bring no library into a program.
export PKG_CONFIG_LIBDIR=$deps/wheel-libraries/lib/pkgconfig:$deps/old-msgpack/lib/pkgconfig
unset PKG_CONFIG_PATH

rm -rf "$build"
LDFLAGS=-Wl,-rpath-link,$deps/wheel-libraries/lib pip wheel --quiet --no-deps --wheel-dir "$build/plain" .
# It copies in the libraries that have no archive.
AUDITWHEEL_LD_LIBRARY_PATH=$deps/wheel-libraries/lib auditwheel repair --only-plat \
    --plat manylinux_2_28_x86_64 --wheel-dir "$build/dist" "$build"/plain/*.whl
