#!/usr/bin/env bash
# The script behind `make demo`: 32 processes ask for the same CUB kernel, before and after an edit
# to a header. The demo uses a temporary cache, and removes that cache afterwards.
set -euo pipefail

build=$(realpath "${1:?usage: CUDA_HOME=TOOLKIT demo.sh BUILD_DIRECTORY}")
work=$(mktemp -d)
export WARMJIT_DIR=$work/cache WARMJIT_REMOTE=none
trap '"$build/bin/warmjit" stop; rm -rf "$work"' EXIT
cd "$work"
mkdir include

step() {
    printf '%-28s' "$1"
    "$build/examples/ranks" 32 include "$CUDA_HOME/include" "$CUDA_HOME/include/cccl"
}

echo "32 ranks ask for one CUB block reduction at the same moment."
echo
echo '#define BLOCK_SIZE 128' >include/tuning.h
step "Cold, with no daemon yet"
step "Again"
echo '#define BLOCK_SIZE 512' >include/tuning.h
step "After editing tuning.h"
echo '#define BLOCK_SIZE 128' >include/tuning.h
step "After undoing the edit"

for command in explain stats; do
    printf '\n$ warmjit %s\n' "$command"
    "$build/bin/warmjit" "$command"
done
