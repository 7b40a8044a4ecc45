// Tiled matrix multiplication, C = A B, for square matrices whose size is a multiple of TILE.
template <class T, int TILE> __device__ void multiply_tiles(const T *a, const T *b, T *c, int n)
{
    __shared__ T as[TILE][TILE], bs[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
    T sum = 0;
    for (int start = 0; start < n; start += TILE) {
        as[y][x] = a[row * n + start + x];
        bs[y][x] = b[(start + y) * n + column];
        __syncthreads();
        for (int k = 0; k < TILE; k++)
            sum += as[y][k] * bs[k][x];
        __syncthreads();
    }
    c[row * n + column] = sum;
}

extern "C" __global__ void gemm(const float *a, const float *b, float *c, int n)
{
    multiply_tiles<float, 16>(a, b, c, n);
}
