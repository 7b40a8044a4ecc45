/* Supplies the names that a CUDA kernel may use without an #include, but that hiprtc lacks. The
 * option --hipify includes this header ahead of the user's source.
 *
 * The functions are templates. If the source or a later HIP release defines the same function, that
 * definition is then preferred, and causes no redefinition error. */
#ifndef WARMJIT_DEVICE_HIPIFY_CUDA_H
#define WARMJIT_DEVICE_HIPIFY_CUDA_H

#include <warmjit/device/hipify/intrinsics.h>
#include <warmjit/device/hipify/vectors.h>
#include <warmjit/device/hipify/warp.h>
#include <warmjit/std/__atomic_add_16>
#include <warmjit/std/cassert>
#include <warmjit/std/climits>
#include <warmjit/std/cstddef>
#include <warmjit/std/cstdint>

#ifndef INFINITY
#define INFINITY __builtin_inff()
#endif
#ifndef NAN
#define NAN __builtin_nanf("")
#endif

/* In CUDA this qualifier only avoids a copy of the parameter, so dropping it is safe. */
#define __grid_constant__

/* HIP gives the second argument of __launch_bounds__ another meaning, so the rewriter drops that
 * argument. This definition does the same where a macro hid the argument from the rewriter. */
#undef __launch_bounds__
#define __launch_bounds__(...) __WJ_LAUNCH_BOUNDS(__VA_ARGS__, 0)
#define __WJ_LAUNCH_BOUNDS(threads, ...) __attribute__((amdgpu_flat_work_group_size(1, threads)))

/* An operation that is atomic across the device is also atomic within a block. */
#define atomicAdd_block atomicAdd
#define atomicSub_block atomicSub
#define atomicExch_block atomicExch
#define atomicMin_block atomicMin
#define atomicMax_block atomicMax
#define atomicInc_block atomicInc
#define atomicDec_block atomicDec
#define atomicCAS_block atomicCAS
#define atomicAnd_block atomicAnd
#define atomicOr_block atomicOr
#define atomicXor_block atomicXor

template <class = void> __device__ inline __half atomicAdd(__half *place, __half value)
{
    return __wj_atomic_add_16(place, value);
}

template <class = void> __device__ inline __half2 atomicAdd(__half2 *place, __half2 value)
{
    auto *halves = reinterpret_cast<__half *>(place);
    return {atomicAdd(halves, __low2half(value)), atomicAdd(halves + 1, __high2half(value))};
}

template <class = void> [[noreturn]] __device__ inline void __trap()
{
    __builtin_trap();
}

/* CUDA promises only a sleep between zero and twice the requested time, and of at most a
 * millisecond. Each pass of the loop sleeps for about 64 cycles. */
template <class = void> __device__ inline void __nanosleep(unsigned nanoseconds)
{
    for (unsigned slept = 64; slept <= nanoseconds && slept < 1000000; slept += 64)
        __builtin_amdgcn_s_sleep(1);
}

#define __WJ_LEAST_AND_MOST(prefix, T)                                \
    template <class = void> __device__ inline T prefix##min(T a, T b) \
    {                                                                 \
        return min(a, b);                                             \
    }                                                                 \
    template <class = void> __device__ inline T prefix##max(T a, T b) \
    {                                                                 \
        return max(a, b);                                             \
    }
__WJ_LEAST_AND_MOST(u, unsigned)
__WJ_LEAST_AND_MOST(ll, long long)
__WJ_LEAST_AND_MOST(ull, unsigned long long)

template <class Byte> __device__ inline unsigned __wj_dot4(unsigned a, unsigned b, unsigned sum)
{
    for (int shift = 0; shift < 32; shift += 8)
        sum += Byte(a >> shift) * Byte(b >> shift);
    return sum;
}

template <class = void> __device__ inline int __dp4a(int a, int b, int sum)
{
    return __wj_dot4<signed char>(a, b, sum);
}

template <class = void> __device__ inline unsigned __dp4a(unsigned a, unsigned b, unsigned sum)
{
    return __wj_dot4<unsigned char>(a, b, sum);
}

template <class = void> __device__ inline int __dp4a(char4 a, char4 b, int sum)
{
    return __wj_dot4<signed char>(__builtin_bit_cast(unsigned, a), __builtin_bit_cast(unsigned, b),
                                  sum);
}

template <class = void> __device__ inline unsigned __dp4a(uchar4 a, uchar4 b, unsigned sum)
{
    return __wj_dot4<unsigned char>(__builtin_bit_cast(unsigned, a),
                                    __builtin_bit_cast(unsigned, b), sum);
}

#endif
