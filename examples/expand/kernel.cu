// An example of a missing macro: the host build has -DMY_LIB_ENABLED, but this compile does not.
//
//     warmjit compile kernel.cu --arch sm_90
//     warmjit expand kernel.cu --arch sm_90 --skipped
//     warmjit expand kernel.cu --arch sm_90 -DMY_LIB_ENABLED
#include "my_lib.cuh"

extern "C" __global__ void squares(float *x)
{
    x[threadIdx.x] = my_lib_square_float(x[threadIdx.x]);
}
