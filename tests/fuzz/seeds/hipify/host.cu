#include <cuda_runtime.h>
#if __has_include("cuda_fp16.h") && defined(__CUDA_ARCH__)
#define RUN(k, ...) k<<<1, 2, 0, s>>>(__VA_ARGS__) // cudaFree
#endif
int main() { cudaMalloc(&p, 1'0); ns::k<a<b>><<<g, f(1, 2)>>>(p, R"x(cuda)x"); cuda\
Free(p); }
