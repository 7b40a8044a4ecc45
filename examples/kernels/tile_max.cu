// Finds the maximum of each group of 16 values, using cooperative groups.
#include <cooperative_groups.h>

extern "C" __global__ void tile_max(const int *in, int *out)
{
    namespace cg = cooperative_groups;
    auto tile = cg::tiled_partition<16>(cg::this_thread_block());
    int i = blockIdx.x * blockDim.x + threadIdx.x, value = in[i];
    for (int offset = tile.size() / 2; offset > 0; offset /= 2)
        value = max(value, tile.shfl_down(value, offset));
    if (tile.thread_rank() == 0)
        out[i / 16] = value;
}
