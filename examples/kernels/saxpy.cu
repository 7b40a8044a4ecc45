// y = a x + y in single precision.
#include "common.cuh"

extern "C" __global__ void saxpy(int n, float a, const float *__restrict__ x, float *y)
{
    assert(x != NULL);
    GRID_STRIDE(i, n)
        y[i] = fmaf(a, __ldg(x + i), y[i]);
}
