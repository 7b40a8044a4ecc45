#!/usr/bin/env bash
# Launches a wrapped function by each route, and checks the numbers. Without a GPU, the script still
# builds every route, and then skips.
set -euo pipefail

warmjit=$(realpath "${1:?usage: CUDA_HOME=TOOLKIT WARMJIT_DIR=CACHE wrap.sh BUILD_DIRECTORY}")/bin/warmjit
nvcc=$(realpath "${CUDA_HOME:?}")/bin/nvcc
here=$(realpath "$(dirname "$0")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cc -D_GNU_SOURCE -I"$here/../.." -c "$here/driver.c" -o "$work/driver.o"
c++ -I"$here/../.." "$here/wrap_jit.cpp" "$work/driver.o" -ldl -o "$work/jit"
found=$("$work/jit") || (($? == 77))
arch=${found:-sm_90}

# Put the function in an object file, as another compiler would supply it.
"$nvcc" -arch="$arch" -dc -include "$here/../../include/warmjit/device/launch.h" \
    "$here/wrap_stamp.cu" -o "$work/stamp.o"

"$warmjit" compile "$here/wrap_stamp.cu" --wrap --arch "$arch" -o "$work/compiled.cubin"
"$warmjit" wrap "$here/wrap_stamp.cuh" --kernels --arch "$arch" -o "$work/kernels.cu"
"$warmjit" link "$work/kernels.cu" "$work/stamp.o" --arch "$arch" -o "$work/linked.cubin"
"$warmjit" wrap "$here/wrap_host.cu" --arch "$arch" -o "$work/host.cu"
"$nvcc" -arch="$arch" -rdc=true -I"$here" "$work/host.cu" "$work/stamp.o" -o "$work/host"

if [[ -z $found ]]; then
    echo "wrapped kernels: built, and skipped: there is no NVIDIA GPU"
    exit 0
fi
"$work/jit" "$work/compiled.cubin"
"$work/jit" "$work/linked.cubin"
"$work/host"
echo "wrapped kernels: right on $arch when compiled, linked, and launched from the host"
