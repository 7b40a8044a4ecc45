// Adds the dot product of x and y to *total.
#include "common.cuh"

template <class T> __device__ void dot_into(const T *x, const T *y, T *total, int n)
{
    T sum = 0;
    GRID_STRIDE(i, n)
        sum += x[i] * y[i];
    sum = warp_reduce(sum, Sum{});
    if (threadIdx.x % warpSize == 0)
        atomicAdd(total, sum);
}

extern "C" __global__ void dot(const float *x, const float *y, float *total, int n)
{
    dot_into(x, y, total, n);
}
