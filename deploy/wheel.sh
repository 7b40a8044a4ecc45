#!/usr/bin/env bash
# Usage: wheel.sh BUILD
# Builds a manylinux_2_28 wheel in BUILD/dist. `make wheel` runs this script.
#
# pip alone would tag the wheel linux_x86_64, which promises no compatibility. This script compiles
# against glibc 2.28, and auditwheel grants the manylinux tag only if no file in the wheel needs
# anything newer.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
build=$(realpath -m "$1")
deps=$(realpath .deps)

export PATH=$deps/venv/bin:$PATH
export CC=$deps/old-toolchain/bin/x86_64-conda-linux-gnu-gcc
# Only the old msgpack package has a static archive. The archive is needed because the shim must not
# load any further library into the user's program.
export PKG_CONFIG_LIBDIR=$deps/wheel-libraries/lib/pkgconfig:$deps/old-msgpack/lib/pkgconfig
unset PKG_CONFIG_PATH

rm -rf "$build"
# libcurl is not bundled. The daemon loads the system's, which knows where the certificates are.
LDFLAGS=-Wl,-rpath-link,$deps/wheel-libraries/lib pip wheel --quiet --no-deps --wheel-dir "$build/plain" \
    --config-settings "cmake.define.WARMJIT_CURL_HEADERS=$deps/old-libcurl/include" .
# auditwheel copies into the wheel the shared libraries that had no static archive to link.
AUDITWHEEL_LD_LIBRARY_PATH=$deps/wheel-libraries/lib auditwheel repair --only-plat \
    --plat manylinux_2_28_x86_64 --wheel-dir "$build/dist" "$build"/plain/*.whl
