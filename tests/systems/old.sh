#!/usr/bin/env bash
# usage: old.sh BUILD [CMAKE FLAG]...
# Builds with a compiler, CMake, glibc and libraries as old as RHEL 8's, and runs the tests that
# depend on them. `make test-old-system` runs it.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
build=$1
deps=$(realpath .deps)
jobs=${JOBS:-$(nproc)}
cmake=$deps/old-toolchain/bin

# The shim as this machine's own toolchain builds it, which must load on the old glibc all the same.
cmake -S . -B "$build/host" -DCMAKE_BUILD_TYPE=None >/dev/null
cmake --build "$build/host" --parallel "$jobs" --target warmjit-shim >/dev/null

# The tests compile programs too, which must use the same old toolchain.
export PATH=$PWD/tests/systems/old:$PATH CC=cc
export PKG_CONFIG_LIBDIR=$deps/old-libraries/lib/pkgconfig:$deps/old-msgpack/lib/pkgconfig
unset PKG_CONFIG_PATH

# EPEL has no static library of msgpack, so link the shared library.
"$cmake/cmake" -S . -B "$build" -DCMAKE_RULE_MESSAGES=OFF -DCMAKE_TARGET_MESSAGES=OFF \
    -DWARMJIT_TESTS=ON -DCMAKE_C_FLAGS_RELWITHDEBINFO=-O2 \
    -DWARMJIT_CURL_HEADERS="$deps/old-libcurl/include" \
    -Dmsgpack_library="$deps/old-msgpack/lib/libmsgpackc.so" "${@:2}" >/dev/null
"$cmake/cmake" --build "$build" --parallel "$jobs" >/dev/null
(cd "$build" && CUDA_HOME=$deps/toolkits/cuda "$cmake/ctest" --parallel "$jobs" --output-on-failure --no-tests=error)

# The worker loads the same libraries as the calling program, but the host's C++ runtime needs the
# host's glibc. So give Python a C++ runtime that works with both versions of glibc.
mkdir -p "$build/runtime"
ln -sf "$deps"/old-toolchain/lib/{libstdc++.so.6,libgcc_s.so.1} "$build/runtime"
LD_LIBRARY_PATH=$(realpath "$build/runtime")
export LD_LIBRARY_PATH

# Leave out the tests that spend their time in a compiler, and the repeats for other NVRTC releases.
for_each_release="test_never_stale.py or test_nvrtc_behaves_as_without"
OLD_BUILD=$build .deps/venv/bin/pytest --build="$build" -n "$jobs" --maxprocesses 4 --dist loadfile \
    tests/systems/test_old_system.py \
    tests/e2e/test_{disk,shim,compatibility,store,daemon,remote,never_stale,input}.py \
    -k "not (cupy or cuda_core or ten_times) and (installed or not ($for_each_release))"
