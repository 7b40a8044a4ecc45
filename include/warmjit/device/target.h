/* Macros that give a function one body for the host and another for the GPU.
 *
 *     WJ_HOST_DEVICE inline int lane(void)
 *     {
 *         WJ_IF_ON_DEVICE((return threadIdx.x % 32;))
 *         WJ_IF_ON_HOST((return 0;))
 *     }
 *
 * The statements go in double parentheses, so that they may contain commas, and become a block.
 * Device statements are never compiled for the host, nor host statements for the device.
 *
 * This header works in C and C++, under gcc, clang, nvcc, NVRTC, hiprtc and nvc++. A source that
 * warmjit compiles can include the header with no -I option. See docs/reference/source-tools.md. */
#ifndef WARMJIT_DEVICE_TARGET_H
#define WARMJIT_DEVICE_TARGET_H

/* In Clang's CUDA and HIP modes, __host__ and __device__ exist only after a runtime header has been
 * included, so the attributes are spelled out. */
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

/* nvc++ preprocesses the source once for both host and device, so no #if can tell which side is
 * being compiled. NV_IF_TARGET makes the choice after preprocessing. */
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
