/* Functions that hiprtc has under CUDA's names, but with other values, as CUDA defines them.
 *
 * Each is an overload of hiprtc's own. Clang prefers the one with an enable_if that holds. */
#ifndef WARMJIT_DEVICE_HIPIFY_INTRINSICS_H
#define WARMJIT_DEVICE_HIPIFY_INTRINSICS_H

/* clang-format off */
#define __WJ_AS_CUDA(signature, ...)                                 \
    __device__ inline signature __attribute__((enable_if(true, ""))) \
    { _Pragma("clang fp contract(off)") return __VA_ARGS__; }

/* Each rounds once, and is never fused with its neighbour. No option loosens double's division or
 * root, and rounding those to float gives float's own. */
__WJ_AS_CUDA(float __fadd_rn(float a, float b), a + b)
__WJ_AS_CUDA(float __fsub_rn(float a, float b), a - b)
__WJ_AS_CUDA(float __fmul_rn(float a, float b), a * b)
__WJ_AS_CUDA(float __fdiv_rn(float a, float b), double(a) / b)
__WJ_AS_CUDA(float __frcp_rn(float a), 1.0 / a)
__WJ_AS_CUDA(float __fsqrt_rn(float a), __builtin_sqrt(a))
__WJ_AS_CUDA(float __frsqrt_rn(float a), 1.0 / __builtin_sqrt(a))
__WJ_AS_CUDA(double __dadd_rn(double a, double b), a + b)
__WJ_AS_CUDA(double __dsub_rn(double a, double b), a - b)
__WJ_AS_CUDA(double __dmul_rn(double a, double b), a * b)

/* A NaN gives 0 from both. */
__WJ_AS_CUDA(float __saturatef(float a), a > 1 ? 1 : a > 0 ? a : 0)
__WJ_AS_CUDA(bool __hne(__half a, __half b), __hlt(a, b) || __hgt(a, b))

/* hiprtc's have the other signedness, or overflow. */
__WJ_AS_CUDA(int __popc(unsigned a), __builtin_popcount(a))
__WJ_AS_CUDA(int __popcll(unsigned long long a), __builtin_popcountll(a))
__WJ_AS_CUDA(unsigned __umul24(unsigned a, unsigned b), (a & 0xffffff) * (b & 0xffffff))
__WJ_AS_CUDA(int __hadd(int a, int b), (0ll + a + b) >> 1)
__WJ_AS_CUDA(int __rhadd(int a, int b), (1ll + a + b) >> 1)
__WJ_AS_CUDA(unsigned __uhadd(unsigned a, unsigned b), (0ll + a + b) >> 1)
__WJ_AS_CUDA(unsigned __urhadd(unsigned a, unsigned b), (1ll + a + b) >> 1)
__WJ_AS_CUDA(unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned by),
             by < 32 ? __funnelshift_l(low, high, by) : low)

/* hiprtc takes integers of two types as doubles. The operator admits only integers. */
template <class A, class B, class T = decltype(A() | B())>
__WJ_AS_CUDA(T min(A a, B b), T(b) < T(a) ? T(b) : T(a))
template <class A, class B, class T = decltype(A() | B())>
__WJ_AS_CUDA(T max(A a, B b), T(a) < T(b) ? T(b) : T(a))

/* Between half and the integers, hiprtc pays no heed to the rounding in the name. */
template <class T> __device__ inline T __wj_saturate(float whole)
{
    constexpr bool is_signed = T(-1) < 0;
    constexpr T most = T(~0ull >> (64 - 8 * sizeof(T) + is_signed)), least = T(~most);
    return whole != whole ? 0 : whole >= float(most) ? most : whole <= float(least) ? least : T(whole);
}
#define __WJ_HALF_TO(name, T, mode, to_whole) \
    __WJ_AS_CUDA(T __half2##name##_##mode(__half a), __wj_saturate<T>(to_whole(__half2float(a))))
#define __WJ_HALF_FROM(name, T, wide, mode) \
    __WJ_AS_CUDA(__half __##name##2half_##mode(T a), __float2half_##mode(__##wide##2float_##mode(a)))
#define __WJ_HALF(name, T, wide)                                                                \
    __WJ_HALF_TO(name, T, rn, __builtin_rintf) __WJ_HALF_TO(name, T, rz, __builtin_truncf)      \
    __WJ_HALF_TO(name, T, rd, __builtin_floorf) __WJ_HALF_TO(name, T, ru, __builtin_ceilf)      \
    __WJ_HALF_FROM(name, T, wide, rz) __WJ_HALF_FROM(name, T, wide, rd) __WJ_HALF_FROM(name, T, wide, ru)
__WJ_HALF(short, short, int) __WJ_HALF(ushort, unsigned short, uint)
__WJ_HALF(int, int, int) __WJ_HALF(uint, unsigned, uint)
__WJ_HALF(ll, long long, ll) __WJ_HALF(ull, unsigned long long, ull)
/* clang-format on */

#endif
