/* hiprtc has some functions that bear CUDA's names but return other values. For --hipify, this
 * header defines those functions again, with CUDA's results.
 *
 * Each definition overloads hiprtc's function. __WJ_AS_CUDA adds an enable_if attribute that is
 * always true, which makes Clang prefer the overload. */
#ifndef WARMJIT_DEVICE_HIPIFY_INTRINSICS_H
#define WARMJIT_DEVICE_HIPIFY_INTRINSICS_H

/* clang-format off */
#define __WJ_AS_CUDA(signature, ...)                                 \
    __device__ inline signature __attribute__((enable_if(true, ""))) \
    { _Pragma("clang fp contract(off)") return __VA_ARGS__; }

/* These operations round exactly once, and are never fused with a neighbouring operation. Division
 * and square root are done in double: no compiler option makes those less accurate, and the double
 * result, rounded to float, is the correctly rounded float result. */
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

/* hiprtc's versions give other results for a NaN, an infinity or a huge divisor. */
__WJ_AS_CUDA(float __saturatef(float a), a > 1 ? 1 : a > 0 ? a : 0)
__WJ_AS_CUDA(float __fdividef(float a, float b), a / (__builtin_fabsf(b) > 0x1p126f ? b * 4 : b))
__WJ_AS_CUDA(int ilogbf(float a), a != a ? -__INT_MAX__ - 1 : __ocml_ilogb_f32(a))
__WJ_AS_CUDA(int ilogb(float a), ilogbf(a))
__WJ_AS_CUDA(int ilogb(double a), a != a ? -__INT_MAX__ - 1 : __ocml_ilogb_f64(a))
__WJ_AS_CUDA(int __hisinf(__half a), __builtin_isinf_sign(__half2float(a)))
__WJ_AS_CUDA(bool __hne(__half a, __half b), __hlt(a, b) || __hgt(a, b))
__WJ_AS_CUDA(bool operator<=(const __half &a, const __half &b), __hle(a, b))
__WJ_AS_CUDA(bool operator>=(const __half &a, const __half &b), __hge(a, b))

#define __WJ_LOW_AND_HIGH(f, between) \
    f(__low2half(a), __low2half(b)) between f(__high2half(a), __high2half(b))
#define __WJ_COMMA ,
#define __WJ_PAIRED(test) \
    __WJ_AS_CUDA(__half2 __h##test##2(__half2 a, __half2 b), \
        __floats2half2_rn(__WJ_LOW_AND_HIGH(__h##test, __WJ_COMMA))) \
    __WJ_AS_CUDA(bool __hb##test##2(__half2 a, __half2 b), __WJ_LOW_AND_HIGH(__h##test, &&))
__WJ_PAIRED(eq) __WJ_PAIRED(ne) __WJ_PAIRED(lt) __WJ_PAIRED(le) __WJ_PAIRED(gt) __WJ_PAIRED(ge)
__WJ_PAIRED(equ) __WJ_PAIRED(neu) __WJ_PAIRED(ltu) __WJ_PAIRED(leu) __WJ_PAIRED(gtu)
__WJ_PAIRED(geu)
#define __WJ_PAIR_OPERATOR(op, test) \
    __WJ_AS_CUDA(bool operator op(const __half2 &a, const __half2 &b), __hb##test##2(a, b))
__WJ_PAIR_OPERATOR(!=, neu) __WJ_PAIR_OPERATOR(>, gt) __WJ_PAIR_OPERATOR(<=, le)
__WJ_PAIR_OPERATOR(>=, ge)
__WJ_AS_CUDA(__half2 __hisnan2(__half2 a), __hneu2(a, a))

/* Clamps `a` to the range from 0 to 1, for the _sat functions. */
__device__ inline __half __wj_unit(__half a) { return __float2half(__saturatef(__half2float(a))); }
__device__ inline __half2 __wj_unit(__half2 a)
{ return __halves2half2(__wj_unit(__low2half(a)), __wj_unit(__high2half(a))); }
#define __WJ_SATURATED(T, name) __WJ_AS_CUDA(T name##_sat(T a, T b), __wj_unit(name(a, b)))
__WJ_SATURATED(__half, __hadd) __WJ_SATURATED(__half, __hsub) __WJ_SATURATED(__half, __hmul)
__WJ_SATURATED(__half2, __hadd2) __WJ_SATURATED(__half2, __hsub2) __WJ_SATURATED(__half2, __hmul2)
__WJ_AS_CUDA(__half __hfma_sat(__half a, __half b, __half c), __wj_unit(__hfma(a, b, c)))
__WJ_AS_CUDA(__half2 __hfma2_sat(__half2 a, __half2 b, __half2 c), __wj_unit(__hfma2(a, b, c)))

/* hiprtc has these functions only for double, and would convert a float argument to double. The
 * float overloads are templates, so that a definition in the user's source is preferred. */
#define __WJ_FOR_FLOAT(name) \
    template <class = void> __device__ inline float name(float a) { return name##f(a); }
__WJ_FOR_FLOAT(cospi) __WJ_FOR_FLOAT(erfcinv) __WJ_FOR_FLOAT(erfcx) __WJ_FOR_FLOAT(erfinv)
__WJ_FOR_FLOAT(exp10)
__WJ_FOR_FLOAT(j0) __WJ_FOR_FLOAT(j1) __WJ_FOR_FLOAT(normcdf) __WJ_FOR_FLOAT(normcdfinv)
__WJ_FOR_FLOAT(rcbrt)
__WJ_FOR_FLOAT(rsqrt) __WJ_FOR_FLOAT(sinpi) __WJ_FOR_FLOAT(y0) __WJ_FOR_FLOAT(y1)

/* hiprtc's versions have the wrong signedness, or overflow. */
__WJ_AS_CUDA(int __popc(unsigned a), __builtin_popcount(a))
__WJ_AS_CUDA(int __popcll(unsigned long long a), __builtin_popcountll(a))
__WJ_AS_CUDA(unsigned __umul24(unsigned a, unsigned b), (a & 0xffffff) * (b & 0xffffff))
__WJ_AS_CUDA(int __hadd(int a, int b), (0ll + a + b) >> 1)
__WJ_AS_CUDA(int __rhadd(int a, int b), (1ll + a + b) >> 1)
__WJ_AS_CUDA(unsigned __uhadd(unsigned a, unsigned b), (0ll + a + b) >> 1)
__WJ_AS_CUDA(unsigned __urhadd(unsigned a, unsigned b), (1ll + a + b) >> 1)
__WJ_AS_CUDA(unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned by),
             by < 32 ? __funnelshift_l(low, high, by) : low)

/* Given integers of two different types, hiprtc's min() and max() convert both to double. The `|`
 * in the decltype restricts these overloads to integers. */
template <class A, class B, class T = decltype(A() | B())>
__WJ_AS_CUDA(T min(A a, B b), T(b) < T(a) ? T(b) : T(a))
template <class A, class B, class T = decltype(A() | B())>
__WJ_AS_CUDA(T max(A a, B b), T(a) < T(b) ? T(b) : T(a))
template <class A, class T = decltype(A() | A())> __WJ_AS_CUDA(T min(A a, A b), b < a ? b : a)
template <class A, class T = decltype(A() | A())> __WJ_AS_CUDA(T max(A a, A b), a < b ? b : a)

/* CUDA's conversions to integers saturate, whereas hiprtc's are undefined for a value out of range.
 * In CUDA a NaN converts to 0, or to only the top bit if the source or the result type has 64 bits.
 * hiprtc's conversions from half also ignore the rounding mode in the function's name. */
template <class T, class F> __device__ inline T __wj_saturate(F whole)
{
    constexpr bool is_signed = T(-1) < 0;
    constexpr T most = T(~0ull >> (64 - 8 * sizeof(T) + is_signed)), least = T(~most);
    constexpr T of_nan = T(sizeof(T) == 8 || sizeof(F) == 8 ? 1ull << (8 * sizeof(T) - 1) : 0);
    return whole != whole ? of_nan : whole >= F(most) ? most : whole <= F(least) ? least : T(whole);
}
#define __WJ_TO_MODE(from, F, name, T, mode, whole) \
    __WJ_AS_CUDA(T __##from##2##name##_##mode(F a), __wj_saturate<T>(whole))
#define __WJ_TO(from, F, name, T, f, value) \
    __WJ_TO_MODE(from, F, name, T, rn, __builtin_rint##f(value)) \
    __WJ_TO_MODE(from, F, name, T, rz, __builtin_trunc##f(value)) \
    __WJ_TO_MODE(from, F, name, T, rd, __builtin_floor##f(value)) \
    __WJ_TO_MODE(from, F, name, T, ru, __builtin_ceil##f(value))
#define __WJ_FLOATS_TO(name, T) \
    __WJ_TO(float, float, name, T, f, a) __WJ_TO(double, double, name, T, , a)
__WJ_FLOATS_TO(int, int) __WJ_FLOATS_TO(uint, unsigned) __WJ_FLOATS_TO(ll, long long)
__WJ_FLOATS_TO(ull, unsigned long long)

#define __WJ_HALF_FROM(name, T, wide, mode) \
    __WJ_AS_CUDA(__half __##name##2half_##mode(T a), \
        __float2half_##mode(__##wide##2float_##mode(a)))
#define __WJ_HALF(name, T, wide) \
    __WJ_TO(half, __half, name, T, f, __half2float(a)) \
    __WJ_HALF_FROM(name, T, wide, rz) __WJ_HALF_FROM(name, T, wide, rd) \
    __WJ_HALF_FROM(name, T, wide, ru)
__WJ_HALF(short, short, int) __WJ_HALF(ushort, unsigned short, uint)
__WJ_HALF(int, int, int) __WJ_HALF(uint, unsigned, uint)
__WJ_HALF(ll, long long, ll) __WJ_HALF(ull, unsigned long long, ull)
/* clang-format on */

#endif
