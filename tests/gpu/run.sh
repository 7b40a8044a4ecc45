#!/usr/bin/env bash
# Runs the tests that need a GPU, with a fresh cache: test_gpu, wrap.sh, and CuPy under the shim.
set -euo pipefail

build=${1:?usage: CUDA_HOME=TOOLKIT run.sh BUILD_DIRECTORY}
work=$(mktemp -d)
export WARMJIT_DIR=$work/cache WARMJIT_STRICT=1 WARMJIT_REMOTE=none
trap '"$build/bin/warmjit" stop; rm -rf "$work"' EXIT

"$CUDA_HOME/bin/nvcc" -dc "$(dirname "$0")/../../examples/physics.cu" -o "$work/physics.o" \
    -gencode 'arch=compute_75,code=[compute_75,lto_75]'
"$build/tests/test_gpu" "$work/physics.o"
"$(dirname "$0")/wrap.sh" "$build"

# Run CuPy twice, each time with its own cache empty: warmjit must first compile, and then hit.
for outcome in compiles hits; do
    status=0
    CUPY_CACHE_DIR=$work/cupy-$outcome CUDA_PATH=$CUDA_HOME "$build/bin/warmjit" run --summary -- \
        "${PYTHON:-python3}" "$(dirname "$0")/cupy_numbers.py" 2>"$work/summary" || status=$?
    ((status != 77)) || break
    cat "$work/summary"
    ((status == 0))
    grep -Eq "\b[1-9][0-9]* $outcome" "$work/summary"
done
