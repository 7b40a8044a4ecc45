// Transposes a matrix through shared memory. Launch with blocks of 32 by 8 threads.
extern "C" __global__ void transpose(const float *in, float *out, int rows, int columns)
{
    __shared__ float tile[32][33]; // the spare column avoids bank conflicts
    int left = blockIdx.x * 32, top = blockIdx.y * 32, x = threadIdx.x;
    for (int y = threadIdx.y; y < 32; y += 8)
        if (left + x < columns && top + y < rows)
            tile[y][x] = in[(top + y) * columns + left + x];
    __syncthreads();
    for (int y = threadIdx.y; y < 32; y += 8)
        if (top + x < rows && left + y < columns)
            out[(left + y) * rows + top + x] = tile[x][y];
}
