// One explicit step of the heat equation, on a seven-point stencil.
struct Grid {
    int nx, ny, nz;
    double alpha;
};

extern "C" __global__ void heat3d(const __grid_constant__ Grid grid, const double *u, double *next)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < 1 || y < 1 || x >= grid.nx - 1 || y >= grid.ny - 1)
        return;
    size_t row = grid.nx, plane = row * grid.ny;
    for (int z = 1; z < grid.nz - 1; z++) {
        size_t i = z * plane + y * row + x;
        double around = u[i - 1] + u[i + 1] + u[i - row] + u[i + row] + u[i - plane] + u[i + plane];
        next[i] = u[i] + grid.alpha * (around - 6 * u[i]);
    }
}
