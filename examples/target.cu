// A function with different bodies for the host and the GPU. Each of these commands compiles it:
//
//     warmjit compile examples/target.cu --arch sm_90 -o tally.cubin
//     warmjit compile examples/target.cu --arch gfx90a -o tally.hsaco
//     nvcc -Iinclude examples/target.cu
//     c++ -Iinclude -x c++ examples/target.cu
#include <warmjit/device/target.h>

// Adds 1 to bins[bin], and returns the previous count.
WJ_HOST_DEVICE inline int count_in(int *bins, int bin)
{
    WJ_IF_ON_DEVICE((return atomicAdd(bins + bin, 1);))
    WJ_IF_ON_HOST((return bins[bin]++;))
}

#if defined(__CUDACC__) || defined(__HIP__)
extern "C" __global__ void tally(int *bins, const unsigned char *values)
{
    count_in(bins, values[blockIdx.x * blockDim.x + threadIdx.x]);
}
#endif

#if !defined(__CUDACC_RTC__) && !defined(__HIPCC_RTC__)
#include <cstdio>

int main()
{
    int bins[2] = {};
    count_in(bins, 1);
    count_in(bins, 1);
    std::printf("%d %d\n", bins[0], bins[1]);
}
#endif
