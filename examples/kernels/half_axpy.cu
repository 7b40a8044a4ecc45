// y = a x + y in half precision, two elements at a time.
#include <cuda_fp16.h>

#include "common.cuh"

extern "C" __global__ void half_axpy(int pairs, float a, const __half2 *x, __half2 *y)
{
    __half2 scale = __float2half2_rn(a);
    GRID_STRIDE(i, pairs)
        y[i] = __hfma2(scale, x[i], y[i]);
}
