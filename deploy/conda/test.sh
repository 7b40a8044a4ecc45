#!/usr/bin/env bash
# The installed package finds its environment's NVRTC, compiles a kernel once, and finds its shim.
set -euo pipefail
unset CUDA_HOME CUDA_PATH
export WARMJIT_DIR=$PWD/cache WARMJIT_STRICT=1
trap 'warmjit stop' EXIT

echo '__global__ void k(int *p) { *p = 1; }' >k.cu
for expected in miss hit; do
    warmjit compile k.cu --arch sm_80 --json | grep "\"cache\": \"$expected\""
done
warmjit status --json | grep "$CONDA_PREFIX/.*libnvrtc"
warmjit run -- cat /proc/self/maps | grep "$CONDA_PREFIX/lib/libwarmjit-shim.so"
