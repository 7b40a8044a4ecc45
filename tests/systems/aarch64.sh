#!/usr/bin/env bash
# usage: aarch64.sh BUILD NATIVE-BUILD
# Tests a build for aarch64 under qemu. `make test-aarch64` makes both builds and runs it.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
build=$(realpath "$1")
native=$(realpath "$2")
root=$(realpath .deps/aarch64)
jobs=${JOBS:-$(nproc)}

# emulate DIRECTORY PROGRAM...: makes what the tests take for a build directory. Its programs are
# scripts, so that one can start another although the kernel cannot run them. They name the loader
# because qemu's -L would show the programs another root directory than the one their clients see.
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

# test_api starts programs by their real paths.
(cd "$build" && ctest --parallel "$jobs" --output-on-failure --no-tests=error --exclude-regex test_api)

# With this machine's worker, the aarch64 daemon and command meet the compilers that the tests have.
emulate "$build/mixed" warmjit warmjitd
ln -s "$native/bin/warmjit-worker" "$build/mixed/bin"
# The two that are left out load a library of the build into this machine's Python.
.deps/venv/bin/pytest --build="$build/mixed" -n "$jobs" --maxprocesses 4 --dist loadfile \
    tests/e2e/test_{faults,compatibility,limits}.py \
    -k 'not (test_no_released_name_has_gone or test_a_stored_entry_of_triton)'

emulate "$build/emulated" warmjit warmjitd warmjit-worker
EMULATED_BUILD=$build/emulated .deps/venv/bin/pytest tests/systems/test_aarch64.py
