#!/usr/bin/env bash
# usage: aarch64.sh BUILD NATIVE-BUILD
# Tests a build for aarch64 under qemu. `make test-aarch64` makes both builds and runs it.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
build=$(realpath "$1")
native=$(realpath "$2")
root=$(realpath .deps/aarch64)
jobs=${JOBS:-$(nproc)}

# emulate DIRECTORY PROGRAM...: creates a directory that the tests can use as a build. Its programs
# are scripts that run qemu, so that they can start each other although the kernel cannot run
# aarch64 code. The scripts name the loader, because qemu's -L would give the programs a different
# root directory from their clients'.
emulate() {
    local program
    rm -rf "$1"
    mkdir -p "$1/bin"
    ln -s "$build/CMakeCache.txt" "$build/lib" "$1"
    for program in "${@:2}"; do
        cat >"$1/bin/$program" <<END
#!/bin/sh
export WARMJIT_BINDIR="\${WARMJIT_BINDIR-$1/bin}"
exec qemu-aarch64 "$root/lib/ld-linux-aarch64.so.1" \\
    --library-path "$root/lib/aarch64-linux-gnu:$root/usr/lib/aarch64-linux-gnu" "$build/bin/$program" "\$@"
END
        chmod +x "$1/bin/$program"
    done
}

# test_api is left out, because it starts programs by their real paths and so without qemu.
(cd "$build" && ctest --parallel "$jobs" --output-on-failure --no-tests=error --exclude-regex test_api)

# Pair the aarch64 daemon and command with the native worker, which can load the tests' compilers.
emulate "$build/mixed" warmjit warmjitd
ln -s "$native/bin/warmjit-worker" "$build/mixed/bin"
# These tests load an aarch64 library into the native Python or ptxas. The last needs libcurl, which
# this build lacks.
left_out='test_only_names_with_an_upgrade_step_have_gone or test_a_stored_entry_of_triton'
left_out+=' or test_a_stored_entry_and_recording_of_ptxas or test_a_stored_bucket'
# Under qemu the command has another name, and so counts as a program whose predictions end with it.
left_out+=' or test_a_stored_history'
.deps/venv/bin/pytest --build="$build/mixed" -n "$jobs" --maxprocesses 4 --dist loadfile \
    tests/e2e/test_{faults,compatibility,limits}.py -k "not ($left_out)"

emulate "$build/emulated" warmjit warmjitd warmjit-worker
EMULATED_BUILD=$build/emulated .deps/venv/bin/pytest tests/systems/test_aarch64.py
