/* The C headers of --std-headers, for both compilers. server/worker/tools/std_headers_text.c says
 * how this file is cut up. Each part comes after its namesake in nvrtc.h or hiprtc.h, and adds what
 * that and the compiler's built-in header lack. */

/* ==== cassert assert.h ==== */
/* It has no guard, since each inclusion goes by NDEBUG anew. */
#undef __WJ_STD_cassert
#undef assert
#ifdef NDEBUG
#define assert(...) static_cast<void>(0)
#else
#define assert(...) ((__VA_ARGS__) ? static_cast<void>(0) : __WJ_ASSERT_FAIL(#__VA_ARGS__))
#endif

/* ==== cfloat float.h ==== */
#ifndef FLT_MAX
#define FLT_RADIX 2
#define FLT_MANT_DIG 24
#define FLT_DIG 6
#define FLT_MIN_EXP (-125)
#define FLT_MAX_EXP 128
#define FLT_MIN_10_EXP (-37)
#define FLT_MAX_10_EXP 38
#define FLT_MIN 1.17549435e-38F
#define FLT_MAX 3.40282347e+38F
#define FLT_EPSILON 1.19209290e-7F
#define DBL_MANT_DIG 53
#define DBL_DIG 15
#define DBL_MIN_EXP (-1021)
#define DBL_MAX_EXP 1024
#define DBL_MIN_10_EXP (-307)
#define DBL_MAX_10_EXP 308
#define DBL_MIN 2.2250738585072014e-308
#define DBL_MAX 1.7976931348623157e+308
#define DBL_EPSILON 2.2204460492503131e-16
#endif
#ifndef FLT_TRUE_MIN
#define FLT_TRUE_MIN 1.40129846e-45F
#define DBL_TRUE_MIN 4.9406564584124654e-324
#endif
#ifndef FLT_DECIMAL_DIG
#define FLT_DECIMAL_DIG 9
#define DBL_DECIMAL_DIG 17
#endif
#ifndef FLT_EVAL_METHOD
#define FLT_EVAL_METHOD 0
#endif

/* ==== climits limits.h ==== */

/* ==== cmath math.h ==== */
#ifndef HUGE_VAL
#define HUGE_VAL static_cast<double>(INFINITY)
#endif
#ifndef HUGE_VALF
#define HUGE_VALF INFINITY
#endif
#ifndef M_PI
#define M_PI 3.14159265358979323846
#endif
#ifndef M_PI_2
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440
#define M_E 2.71828182845904523536
#define M_LOG2E 1.44269504088896340736
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#endif
/* These are the compiler's own, so that a call after `using namespace std` has one meaning. */
namespace std
{
using ::abs, ::acos, ::acosh, ::asin, ::asinh, ::atan, ::atan2, ::atanh, ::cbrt, ::ceil, ::copysign,
    ::cos, ::cosh, ::erf, ::erfc, ::exp, ::exp2, ::expm1, ::fabs, ::fdim, ::floor, ::fma, ::fmax,
    ::fmin, ::fmod, ::frexp, ::hypot, ::ilogb, ::ldexp, ::lgamma, ::llrint, ::llround, ::log,
    ::log10, ::log1p, ::log2, ::logb, ::lrint, ::lround, ::modf, ::nan, ::nearbyint, ::nextafter,
    ::pow, ::remainder, ::remquo, ::rint, ::round, ::scalbln, ::scalbn, ::sin, ::sinh, ::sqrt,
    ::tan, ::tanh, ::tgamma, ::trunc;
using ::acosf, ::acoshf, ::asinf, ::asinhf, ::atan2f, ::atanf, ::atanhf, ::cbrtf, ::ceilf,
    ::copysignf, ::cosf, ::coshf, ::erfcf, ::erff, ::exp2f, ::expf, ::expm1f, ::fabsf, ::fdimf,
    ::floorf, ::fmaf, ::fmaxf, ::fminf, ::fmodf, ::frexpf, ::hypotf, ::ilogbf, ::ldexpf, ::lgammaf,
    ::llrintf, ::llroundf, ::log10f, ::log1pf, ::log2f, ::logbf, ::logf, ::lrintf, ::lroundf,
    ::modff, ::nanf, ::nearbyintf, ::nextafterf, ::powf, ::remainderf, ::remquof, ::rintf, ::roundf,
    ::scalblnf, ::scalbnf, ::sinf, ::sinhf, ::sqrtf, ::tanf, ::tanhf, ::tgammaf, ::truncf;
using ::fpclassify, ::isfinite, ::isinf, ::isnan, ::isnormal, ::signbit;
} // namespace std

/* ==== cstddef stddef.h ==== */
namespace std
{
using ::max_align_t, ::ptrdiff_t, ::size_t;
using nullptr_t = decltype(nullptr);
} // namespace std

/* ==== cstdint stdint.h ==== */
namespace std
{
using ::int8_t, ::int16_t, ::int32_t, ::int64_t, ::uint8_t, ::uint16_t, ::uint32_t, ::uint64_t;
using ::int_fast8_t, ::int_fast16_t, ::int_fast32_t, ::int_fast64_t;
using ::int_least8_t, ::int_least16_t, ::int_least32_t, ::int_least64_t;
using ::intmax_t, ::intptr_t, ::size_t, ::uintmax_t, ::uintptr_t;
using ::uint_fast8_t, ::uint_fast16_t, ::uint_fast32_t, ::uint_fast64_t;
using ::uint_least8_t, ::uint_least16_t, ::uint_least32_t, ::uint_least64_t;
} // namespace std

/* ==== cstdio stdio.h ==== */
#include <warmjit/std/cstddef>
#define EOF (-1)
namespace std
{
using ::printf;
}

/* ==== cstdlib stdlib.h ==== */
#include <warmjit/std/cstddef>
#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define __WJ_DIVISION(name, _T)                                  \
    struct name##_t {                                            \
        _T quot, rem;                                            \
    };                                                           \
    inline __device__ name##_t name(_T __dividend, _T __divisor) \
    {                                                            \
        return {__dividend / __divisor, __dividend % __divisor}; \
    }
__WJ_DIVISION(div, int)
__WJ_DIVISION(ldiv, long)
__WJ_DIVISION(lldiv, long long)

inline __device__ void *calloc(size_t __count, size_t __size)
{
    void *__memory = __size && __count > ~size_t(0) / __size ? nullptr : malloc(__count * __size);
    return __memory ? memset(__memory, 0, __count * __size) : nullptr;
}

namespace std
{
using ::abort, ::abs, ::calloc, ::div, ::div_t, ::free, ::labs, ::ldiv, ::ldiv_t, ::llabs, ::lldiv,
    ::lldiv_t, ::malloc;
}

/* ==== cstring string.h ==== */
#include <warmjit/std/cstddef>
inline __device__ void *memchr(const void *__memory, int __wanted, size_t __size)
{
    for (auto *__at = static_cast<const unsigned char *>(__memory); __size--; __at++)
        if (*__at == static_cast<unsigned char>(__wanted))
            return const_cast<unsigned char *>(__at);
    return nullptr;
}

inline __device__ int memcmp(const void *__left, const void *__right, size_t __size)
{
    auto *__a = static_cast<const unsigned char *>(__left);
    auto *__b = static_cast<const unsigned char *>(__right);
    for (; __size--; __a++, __b++)
        if (*__a != *__b)
            return *__a - *__b;
    return 0;
}

inline __device__ void *memmove(void *__to, const void *__from, size_t __size)
{
    bool __forwards = reinterpret_cast<size_t>(__to) < reinterpret_cast<size_t>(__from);
    for (size_t __done = 0; __done < __size; __done++) {
        size_t __i = __forwards ? __done : __size - 1 - __done;
        static_cast<char *>(__to)[__i] = static_cast<const char *>(__from)[__i];
    }
    return __to;
}

inline __device__ size_t strlen(const char *__text)
{
    size_t __length = 0;
    while (__text[__length])
        __length++;
    return __length;
}

inline __device__ int strncmp(const char *__a, const char *__b, size_t __limit)
{
    for (; __limit--; __a++, __b++)
        if (*__a != *__b || !*__a)
            return static_cast<unsigned char>(*__a) - static_cast<unsigned char>(*__b);
    return 0;
}

inline __device__ int strcmp(const char *__a, const char *__b)
{
    return strncmp(__a, __b, ~size_t(0));
}

inline __device__ char *strcpy(char *__to, const char *__from)
{
    return static_cast<char *>(memcpy(__to, __from, strlen(__from) + 1));
}

inline __device__ char *strncpy(char *__to, const char *__from, size_t __size)
{
    for (size_t __i = 0; __i < __size; __i++)
        __to[__i] = *__from ? *__from++ : '\0';
    return __to;
}

inline __device__ char *strcat(char *__to, const char *__from)
{
    strcpy(__to + strlen(__to), __from);
    return __to;
}

inline __device__ char *strchr(const char *__text, int __wanted)
{
    return static_cast<char *>(memchr(__text, __wanted, strlen(__text) + 1));
}

inline __device__ char *strrchr(const char *__text, int __wanted)
{
    for (size_t __i = strlen(__text) + 1; __i--;)
        if (__text[__i] == static_cast<char>(__wanted))
            return const_cast<char *>(__text + __i);
    return nullptr;
}

inline __device__ char *strstr(const char *__text, const char *__part)
{
    for (size_t __length = strlen(__part); strncmp(__text, __part, __length); __text++)
        if (!*__text)
            return nullptr;
    return const_cast<char *>(__text);
}

namespace std
{
using ::memchr, ::memcmp, ::memcpy, ::memmove, ::memset, ::strcat, ::strchr, ::strcmp, ::strcpy,
    ::strlen, ::strncmp, ::strncpy, ::strrchr, ::strstr;
}
