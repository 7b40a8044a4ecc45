// A CUDA host program that hipify.sh translates to HIP with `warmjit hipify`.
#include <cstdio>
#include <cuda_runtime.h>

#define CHECK(call)                                                         \
    do {                                                                    \
        cudaError_t status = (call);                                        \
        if (status != cudaSuccess)                                          \
            return printf("cuda: %s\n", cudaGetErrorString(status)), 1;     \
    } while (0)

template <class T, int FACTOR> __global__ void scale(T *x)
{
    x[blockIdx.x * blockDim.x + threadIdx.x] *= FACTOR;
}

int main()
{
    cudaDeviceProp properties;
    cudaStream_t stream;
    float *x;
    CHECK(cudaGetDeviceProperties(&properties, 0));
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
#ifdef UNIFIED
    CHECK(cudaMallocManaged(&x, 1024 * sizeof *x));
#else
    CHECK(cudaMalloc(&x, 1024 * sizeof *x));
#endif
    CHECK(cudaMemsetAsync(x, 0, 1024 * sizeof *x, stream));
    scale<float, 2><<<4, 256, 0, stream>>>(x);
    CHECK(cudaStreamSynchronize(stream));
    CHECK(cudaFree(x));
}
