// Defines stamp(), the function that the GPU tests of `warmjit wrap` launch.
#include "wrap_stamp.cuh"

extern "C" __device__ void stamp(const int *lo, const int *hi, ARRAY(cells), const int &weight)
{
    int offset = 0;
    for (int axis = 2; axis >= 0; axis--) {
        if (lo[axis] != hi[axis] || lo[axis] < cells_lo[axis] || lo[axis] > cells_hi[axis])
            return;
        offset = offset * (cells_hi[axis] - cells_lo[axis] + 1) + lo[axis] - cells_lo[axis];
    }
    atomicAdd(&cells[offset], weight + lo[0] + 100 * lo[1] + 10000 * lo[2]);
}
