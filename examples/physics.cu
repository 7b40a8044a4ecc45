// An ordinary translation unit of a finite-element code, compiled ahead of time:
//
//     nvcc -dc physics.cu -gencode 'arch=compute_75,code=[compute_75,lto_75]'
//
// The object file holds host code for the program, and device code that link.c links at run time.
#include <cstdio>

extern "C" __host__ __device__ float conductivity(float temperature)
{
    return 12345.0f + 2.0f * temperature;
}

void print_conductivity(float temperature)
{
    std::printf("%g\n", conductivity(temperature));
}
