#!/usr/bin/env bash
# Runs test_gpu with a cache of its own, and the object file that it links with.
set -euo pipefail

build=${1:?usage: CUDA_HOME=TOOLKIT run.sh BUILD_DIRECTORY}
work=$(mktemp -d)
export WARMJIT_DIR=$work/cache WARMJIT_STRICT=1
trap '"$build/bin/warmjit" stop; rm -rf "$work"' EXIT

"$CUDA_HOME/bin/nvcc" -dc "$(dirname "$0")/../../examples/physics.cu" -o "$work/physics.o" \
    -gencode 'arch=compute_75,code=[compute_75,lto_75]'
"$build/tests/test_gpu" "$work/physics.o"
