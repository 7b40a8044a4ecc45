#!/usr/bin/env bash
# Translates the host program hipify.cu to HIP, and compiles a CUDA kernel for both an NVIDIA and an
# AMD GPU.
# Usage: hipify.sh OUTPUT_DIRECTORY, with warmjit on the PATH.
set -euo pipefail

out=${1:?usage: hipify.sh OUTPUT_DIRECTORY}
here=$(dirname "${BASH_SOURCE[0]}")

warmjit hipify "$here/hipify.cu" -o "$out/hipify.hip"
diff "$here/hipify.cu" "$out/hipify.hip" || true

# --hipify also translates common.cuh, which the kernel includes, and the NVRTC option after `--`.
kernel=("$here/kernels/softmax.cu" --hipify --std-headers)
warmjit compile "${kernel[@]}" --arch sm_90 -o "$out/softmax.cubin" -- --use_fast_math
warmjit compile "${kernel[@]}" --arch gfx90a -o "$out/softmax.hsaco" -- --use_fast_math
