// An inclusive prefix sum within each block.
#include "common.cuh"

__device__ int warp_scan(int value)
{
    for (int offset = 1; offset < warpSize; offset *= 2) {
        int below = __shfl_up_sync(FULL_MASK, value, offset);
        value += threadIdx.x % warpSize >= offset ? below : 0;
    }
    return value;
}

extern "C" __global__ void scan(int *data)
{
    __shared__ int totals[32];
    int lane = threadIdx.x % warpSize, warp = threadIdx.x / warpSize;
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int value = warp_scan(data[i]);
    if (lane == warpSize - 1)
        totals[warp] = value;
    __syncthreads();
    for (int earlier = 0; earlier < warp; earlier++)
        value += totals[earlier];
    data[i] = value;
}
