#!/usr/bin/env bash
# Runs the tests that need a GPU, with a fresh cache: test_gpu, wrap.sh, and test_programs.py
# for each framework that $PYTHON has.
set -euo pipefail

build=${1:?usage: CUDA_HOME=TOOLKIT run.sh BUILD_DIRECTORY [PYTEST_OPTION]...}
work=$(mktemp -d)
export WARMJIT_DIR=$work/cache WARMJIT_STRICT=1 WARMJIT_REMOTE=none
trap '"$build/bin/warmjit" stop; rm -rf "$work"' EXIT

"$CUDA_HOME/bin/nvcc" -dc "$(dirname "$0")/../../examples/physics.cu" -o "$work/physics.o" \
    -gencode 'arch=compute_75,code=[compute_75,lto_75]'
"$build/tests/test_gpu" "$work/physics.o"
"$(dirname "$0")/wrap.sh" "$build"
BUILD=$(realpath "$build") "${PYTHON:-python3}" -m pytest "$(dirname "$0")/test_programs.py" "${@:2}"
