#!/usr/bin/env bash
# Tests the installed conda package: warmjit must find the environment's NVRTC, compile a kernel
# only once, and find the shim.
set -euo pipefail
unset CUDA_HOME CUDA_PATH
export WARMJIT_DIR=$PWD/cache WARMJIT_STRICT=1 WARMJIT_REMOTE=none
trap 'warmjit stop' EXIT

echo '__global__ void k(int *p) { *p = 1; }' >k.cu
for expected in miss hit; do
    warmjit compile k.cu --arch sm_80 --json | grep "\"cache\": \"$expected\""
done
warmjit status --json | grep "$CONDA_PREFIX/.*libnvrtc"
warmjit run -- cat /proc/self/maps | grep "$CONDA_PREFIX/lib/libwarmjit-shim.so"
