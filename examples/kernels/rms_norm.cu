// RMS normalisation of rows of bfloat16, with a warp for each row.
#include <cuda_bf16.h>

#include "common.cuh"

extern "C" __global__ void rms_norm(__nv_bfloat162 *rows, const __nv_bfloat162 *gain, int pairs)
{
    __nv_bfloat162 *row = rows + size_t(blockIdx.x) * pairs;
    float squares = 0;
    for (int i = threadIdx.x; i < pairs; i += warpSize) {
        float2 pair = __bfloat1622float2(row[i]);
        squares += pair.x * pair.x + pair.y * pair.y;
    }
    __nv_bfloat16 scale = __float2bfloat16(rsqrtf(warp_reduce(squares, Sum{}) / (2 * pairs) + 1e-6f));
    for (int i = threadIdx.x; i < pairs; i += warpSize)
        row[i] = __hmul2(row[i], gain[i]) * __bfloat162bfloat162(scale);
}
