/* One function, with one body for the host and another for the GPU.
 *
 *     WJ_HOST_DEVICE inline int lane(void)
 *     {
 *         WJ_IF_ON_DEVICE((return threadIdx.x % 32;))
 *         WJ_IF_ON_HOST((return 0;))
 *     }
 *
 * The statements go in double parentheses, so they may hold commas, and become a block. The other
 * side's are never compiled. It is C and C++, for gcc, clang, nvcc, NVRTC, hiprtc and nvc++.
 * A source that warmjit compiles needs no -I for it. See docs/target.md. */
#ifndef WARMJIT_DEVICE_TARGET_H
#define WARMJIT_DEVICE_TARGET_H

/* Clang's CUDA and HIP modes have the keywords only once a runtime's header has been included. */
#if defined(__clang__) && (defined(__CUDA__) || defined(__HIP__))
#define WJ_HOST_DEVICE __attribute__((host, device))
#elif defined(__CUDACC__) || defined(_NVHPC_CUDA)
#define WJ_HOST_DEVICE __host__ __device__
#else
#define WJ_HOST_DEVICE
#endif

#define WJ_BLOCK_(...) \
    {                  \
        __VA_ARGS__    \
    }

/* nvc++ reads the source once for both sides, so no macro can tell them apart. */
#if defined(_NVHPC_CUDA)
#include <nv/target>
#define WJ_IF_ON_DEVICE(statements) WJ_BLOCK_(NV_IF_TARGET(NV_IS_DEVICE, statements))
#define WJ_IF_ON_HOST(statements) WJ_BLOCK_(NV_IF_TARGET(NV_IS_HOST, statements))
#elif defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define WJ_IF_ON_DEVICE(statements) WJ_BLOCK_ statements
#define WJ_IF_ON_HOST(statements) WJ_BLOCK_()
#else
#define WJ_IF_ON_DEVICE(statements) WJ_BLOCK_()
#define WJ_IF_ON_HOST(statements) WJ_BLOCK_ statements
#endif

#endif
