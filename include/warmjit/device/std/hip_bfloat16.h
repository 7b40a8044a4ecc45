/* The commonly used part of <hip/hip_bf16.h>, which hiprtc lacks: the bfloat16 type, and pairs of
 * bfloat16. Arithmetic is done in float, and the result is rounded to nearest, ties to even.
 *
 * The caller's -D options apply to this file too, so local names are reserved identifiers.
 *
 * Each "====" line starts a part of the header that it names.
 * server/worker/tools/std_headers_text.c joins the parts into headers. */

/* ==== hip/hip_bf16.h ==== */
#include <warmjit/std/__atomic_add_16>
#define __WJ_BF __attribute__((host, device)) inline

struct __hip_bfloat16 {
    unsigned short __bits;

    __hip_bfloat16() = default;

    __WJ_BF __hip_bfloat16(float __f)
    {
        unsigned __u = __builtin_bit_cast(unsigned, __f);
        __bits = __f != __f ? 0x7fff : (__u + 0x7fff + (__u >> 16 & 1)) >> 16;
    }

    __WJ_BF operator float() const
    {
        return __builtin_bit_cast(float, unsigned(__bits) << 16);
    }
};

struct alignas(4) __hip_bfloat162 {
    __hip_bfloat16 x, y;

    __hip_bfloat162() = default;

    __WJ_BF __hip_bfloat162(__hip_bfloat16 __x, __hip_bfloat16 __y) : x(__x), y(__y)
    {
    }
};

typedef __hip_bfloat16 __wj_bf;
typedef __hip_bfloat162 __wj_bf2;

/* clang-format off */
__WJ_BF __wj_bf __float2bfloat16(float __f) { return __f; }
__WJ_BF __wj_bf __float2bfloat16_rn(float __f) { return __f; }
__WJ_BF float __bfloat162float(__wj_bf __a) { return __a; }
__WJ_BF unsigned short __bfloat16_as_ushort(__wj_bf __a) { return __a.__bits; }
__WJ_BF __wj_bf __ushort_as_bfloat16(unsigned short __u) { return __builtin_bit_cast(__wj_bf, __u); }

__WJ_BF __wj_bf2 make_bfloat162(__wj_bf __x, __wj_bf __y) { return {__x, __y}; }
__WJ_BF __wj_bf2 __halves2bfloat162(__wj_bf __x, __wj_bf __y) { return {__x, __y}; }
__WJ_BF __wj_bf2 __bfloat162bfloat162(__wj_bf __a) { return {__a, __a}; }
__WJ_BF __wj_bf2 __floats2bfloat162_rn(float __x, float __y) { return {__x, __y}; }
__WJ_BF __wj_bf2 __float2bfloat162_rn(float __f) { return {__f, __f}; }
__WJ_BF __wj_bf2 __float22bfloat162_rn(float2 __f) { return {float(__f.x), float(__f.y)}; }
__WJ_BF float2 __bfloat1622float2(__wj_bf2 __a) { return float2{float(__a.x), float(__a.y)}; }
__WJ_BF __wj_bf __low2bfloat16(__wj_bf2 __a) { return __a.x; }
__WJ_BF __wj_bf __high2bfloat16(__wj_bf2 __a) { return __a.y; }
__WJ_BF float __low2float(__wj_bf2 __a) { return __a.x; }
__WJ_BF float __high2float(__wj_bf2 __a) { return __a.y; }

#define __WJ_BF_BINARY(name, name2, value)                                                           \
    __WJ_BF __wj_bf name(__wj_bf __x, __wj_bf __y) { float __a = __x, __b = __y; return value; }    \
    __WJ_BF __wj_bf2 name2(__wj_bf2 __x, __wj_bf2 __y) { return {name(__x.x, __y.x), name(__x.y, __y.y)}; }
__WJ_BF_BINARY(__hadd, __hadd2, __a + __b)
__WJ_BF_BINARY(__hsub, __hsub2, __a - __b)
__WJ_BF_BINARY(__hmul, __hmul2, __a * __b)
__WJ_BF_BINARY(__hdiv, __h2div, __a / __b)
__WJ_BF_BINARY(__hmax, __hmax2, __builtin_fmaxf(__a, __b))
__WJ_BF_BINARY(__hmin, __hmin2, __builtin_fminf(__a, __b))

#define __WJ_BF_OPERATOR(type, sign, name)                                                \
    __WJ_BF type operator sign(type __a, type __b) { return name(__a, __b); }             \
    __WJ_BF type &operator sign##=(type &__a, type __b) { return __a = name(__a, __b); }
__WJ_BF_OPERATOR(__wj_bf, +, __hadd)
__WJ_BF_OPERATOR(__wj_bf, -, __hsub)
__WJ_BF_OPERATOR(__wj_bf, *, __hmul)
__WJ_BF_OPERATOR(__wj_bf, /, __hdiv)
__WJ_BF_OPERATOR(__wj_bf2, +, __hadd2)
__WJ_BF_OPERATOR(__wj_bf2, -, __hsub2)
__WJ_BF_OPERATOR(__wj_bf2, *, __hmul2)
__WJ_BF_OPERATOR(__wj_bf2, /, __h2div)

__WJ_BF __wj_bf __hneg(__wj_bf __a) { return -float(__a); }
__WJ_BF __wj_bf operator-(__wj_bf __a) { return __hneg(__a); }
__WJ_BF __wj_bf __habs(__wj_bf __a) { return __builtin_fabsf(__a); }
__WJ_BF __wj_bf __hfma(__wj_bf __a, __wj_bf __b, __wj_bf __c) { return __builtin_fmaf(__a, __b, __c); }
__WJ_BF __wj_bf2 __hfma2(__wj_bf2 __a, __wj_bf2 __b, __wj_bf2 __c) { return {__hfma(__a.x, __b.x, __c.x), __hfma(__a.y, __b.y, __c.y)}; }

/* The public functions below are templates, so that a definition in the user's source is preferred.
 * Comparisons work on the bits, so no floating-point option changes the results. */
#define __WJ_BF_WEAK template <class = void> __WJ_BF
__WJ_BF int __wj_magnitude(__wj_bf __a) { return __a.__bits & 0x7fff; }
__WJ_BF int __wj_rank(__wj_bf __a) { return __a.__bits >> 15 ? -__wj_magnitude(__a) : __wj_magnitude(__a); }
__WJ_BF bool __wj_unordered(__wj_bf __a, __wj_bf __b) { return __wj_magnitude(__a) > 0x7f80 || __wj_magnitude(__b) > 0x7f80; }
__WJ_BF __wj_bf2 __wj_truths(bool __x, bool __y) { return {float(__x), float(__y)}; }

__WJ_BF_WEAK bool __hisnan(__wj_bf __a) { return __wj_unordered(__a, __a); }
__WJ_BF_WEAK __wj_bf2 __hisnan2(__wj_bf2 __a) { return __wj_truths(__hisnan(__a.x), __hisnan(__a.y)); }
__WJ_BF_WEAK int __hisinf(__wj_bf __a) { return __wj_magnitude(__a) == 0x7f80 ? __wj_rank(__a) / 0x7f80 : 0; }

#define __WJ_BF_COMPARISON(name, sign, if_unordered)                                                \
    __WJ_BF_WEAK bool __h##name(__wj_bf __a, __wj_bf __b)                                           \
    { return __wj_unordered(__a, __b) ? if_unordered : __wj_rank(__a) sign __wj_rank(__b); }        \
    __WJ_BF_WEAK __wj_bf2 __h##name##2(__wj_bf2 __a, __wj_bf2 __b)                                  \
    { return __wj_truths(__h##name(__a.x, __b.x), __h##name(__a.y, __b.y)); }                       \
    __WJ_BF_WEAK unsigned __h##name##2_mask(__wj_bf2 __a, __wj_bf2 __b)                             \
    { return (__h##name(__a.x, __b.x) ? 0xffffu : 0) | (__h##name(__a.y, __b.y) ? 0xffff0000 : 0); } \
    __WJ_BF_WEAK bool __hb##name##2(__wj_bf2 __a, __wj_bf2 __b)                                     \
    { return __h##name(__a.x, __b.x) && __h##name(__a.y, __b.y); }
__WJ_BF_COMPARISON(eq, ==, false) __WJ_BF_COMPARISON(equ, ==, true)
__WJ_BF_COMPARISON(ne, !=, false) __WJ_BF_COMPARISON(neu, !=, true)
__WJ_BF_COMPARISON(lt, <, false) __WJ_BF_COMPARISON(ltu, <, true)
__WJ_BF_COMPARISON(le, <=, false) __WJ_BF_COMPARISON(leu, <=, true)
__WJ_BF_COMPARISON(gt, >, false) __WJ_BF_COMPARISON(gtu, >, true)
__WJ_BF_COMPARISON(ge, >=, false) __WJ_BF_COMPARISON(geu, >=, true)

/* An operator on pairs is true only if the comparison is true for both halves, even for !=. Single
 * numbers need no operators, because the compiler converts them to float. */
#define __WJ_BF_RELATION(sign, name) \
    __WJ_BF_WEAK bool operator sign(__wj_bf2 __a, __wj_bf2 __b) { return name(__a, __b); }
__WJ_BF_RELATION(==, __hbeq2) __WJ_BF_RELATION(!=, __hbneu2) __WJ_BF_RELATION(<, __hblt2)
__WJ_BF_RELATION(<=, __hble2) __WJ_BF_RELATION(>, __hbgt2) __WJ_BF_RELATION(>=, __hbge2)

/* The minimum and maximum that propagate a NaN. These functions treat -0 as less than +0. */
__WJ_BF int __wj_signed_rank(__wj_bf __a) { return __wj_rank(__a) - (__a.__bits >> 15); }
#define __WJ_BF_KEEPING_NAN(name, sign)                                      \
    __WJ_BF_WEAK __wj_bf name##_nan(__wj_bf __a, __wj_bf __b)                \
    {                                                                        \
        if (__wj_unordered(__a, __b))                                        \
            return __ushort_as_bfloat16(0x7fff);                             \
        return __wj_signed_rank(__a) sign __wj_signed_rank(__b) ? __a : __b; \
    }                                                                        \
    __WJ_BF_WEAK __wj_bf2 name##2_nan(__wj_bf2 __a, __wj_bf2 __b)            \
    { return {name##_nan(__a.x, __b.x), name##_nan(__a.y, __b.y)}; }
__WJ_BF_KEEPING_NAN(__hmax, >) __WJ_BF_KEEPING_NAN(__hmin, <)

/* As in CUDA, each half of a pair is added atomically, but the pair as a whole is not. */
template <class = void> __device__ inline __wj_bf atomicAdd(__wj_bf *__place, __wj_bf __value)
{ return __wj_atomic_add_16(__place, __value); }
template <class = void> __device__ inline __wj_bf2 atomicAdd(__wj_bf2 *__place, __wj_bf2 __value)
{ return {atomicAdd(&__place->x, __value.x), atomicAdd(&__place->y, __value.y)}; }
/* clang-format on */
