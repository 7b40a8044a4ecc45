// Helpers for the kernels in this folder. The file is plain CUDA: for an AMD GPU, --hipify
// translates the file when a kernel includes it.
#pragma once
#include <cuda_runtime.h>

#define FULL_MASK 0xffffffff
#define GRID_STRIDE(i, n) \
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < (n); i += blockDim.x * gridDim.x)

#ifdef __CUDACC__
#define DEVICE_INLINE __device__ __forceinline__
#else
#define DEVICE_INLINE inline
#endif

// Combines `value` across the warp with `op`, and returns the result to every lane.
template <class T, class Op> DEVICE_INLINE T warp_reduce(T value, Op op)
{
    for (int offset = warpSize / 2; offset > 0; offset /= 2)
        value = op(value, __shfl_xor_sync(FULL_MASK, value, offset));
    return value;
}

struct Sum {
    template <class T> __device__ T operator()(T a, T b) const { return a + b; }
};

struct Max {
    template <class T> __device__ T operator()(T a, T b) const { return a < b ? b : a; }
};
