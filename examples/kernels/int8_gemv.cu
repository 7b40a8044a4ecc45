// A quantised matrix times a vector, four bytes at a time.
#include "common.cuh"

extern "C" __global__ void int8_gemv(const int *matrix, const int *x, float scale, float *y, int rows,
                                     int words)
{
    GRID_STRIDE(row, rows) {
        int sum = 0;
        for (int i = 0; i < words; i++)
            sum = __dp4a(matrix[row * words + i], x[i], sum);
        y[row] = scale * sum;
    }
}
