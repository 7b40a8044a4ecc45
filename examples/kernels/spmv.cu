// A sparse matrix in CSR form times a vector, with eight threads for each row.
extern "C" __global__ void spmv(int rows, const int *starts, const int *columns, const double *values,
                                const double *x, double *y)
{
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 8;
    double sum = 0;
    if (row < rows)
        for (int i = starts[row] + threadIdx.x % 8; i < starts[row + 1]; i += 8)
            sum += values[i] * x[columns[i]];
    for (int offset = 4; offset > 0; offset /= 2)
        sum += __shfl_down_sync(0xffffffff, sum, offset, 8);
    if (row < rows && threadIdx.x % 8 == 0)
        y[row] = sum;
}
