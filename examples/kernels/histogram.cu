// A histogram of bytes. Each block counts in shared memory, and then adds its counts to `bins`.
#include "common.cuh"

extern "C" __global__ void histogram(const unsigned char *bytes, int n, unsigned *bins)
{
    __shared__ unsigned own[256];
    for (int i = threadIdx.x; i < 256; i += blockDim.x)
        own[i] = 0;
    __syncthreads();
    GRID_STRIDE(i, n)
        atomicAdd_block(&own[bytes[i]], 1u);
    __syncthreads();
    for (int i = threadIdx.x; i < 256; i += blockDim.x)
        atomicAdd(&bins[i], own[i]);
}
