// The softmax of each row of a matrix, in place, with a warp for each row.
#include "common.cuh"

extern "C" __global__ void softmax(float *rows, int columns)
{
    float *row = rows + size_t(blockIdx.x) * columns;
    float highest = -__int_as_float(0x7f800000), sum = 0;
    for (int i = threadIdx.x; i < columns; i += warpSize)
        highest = fmaxf(highest, row[i]);
    highest = warp_reduce(highest, Max{});
    for (int i = threadIdx.x; i < columns; i += warpSize)
        sum += row[i] = __expf(row[i] - highest);
    sum = warp_reduce(sum, Sum{});
    __syncwarp();
    for (int i = threadIdx.x; i < columns; i += warpSize)
        row[i] /= sum;
}
