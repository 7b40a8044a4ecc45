// Launches diffuse() from host code, first through the pragma and then through the launch macro:
//
//     warmjit wrap main.cu -o wrapped.cu && nvcc -I. wrapped.cu && ./a.out
#include <cstdio>

#include "heat.cu"

int main()
{
    const int lo[] = {-8, -8, -8}, hi[] = {8, 8, 8};
    const int all_lo[] = {-9, -9, -9}, all_hi[] = {9, 9, 9};
    const size_t size = 19 * 19 * 19 * sizeof(real);
    real *all, *spare;
    cudaStream_t stream;
    if (cudaMallocManaged(&all, size) || cudaMallocManaged(&spare, size) ||
        cudaMemset(all, 0, size) || cudaMemset(spare, 0, size) || cudaStreamCreate(&stream) ||
        cudaDeviceSynchronize()) {
        fprintf(stderr, "%s\n", cudaGetErrorString(cudaGetLastError()));
        return 1;
    }
    AT(all, 0, 0, 0) = 64;

#pragma gpu stream(stream)
    diffuse(lo, hi, all, all_lo, all_hi, spare, all_lo, all_hi, 0.125);
    DEVICE_LAUNCH(diffuse, stream)(lo, hi, spare, all_lo, all_hi, all, all_lo, all_hi, 0.125);

    if (cudaStreamSynchronize(stream))
        return 1;
    printf("the centre has cooled from 64 to %g\n", AT(all, 0, 0, 0));
}
