/* The C library's headers for --std-headers, under both NVRTC and hiprtc. Each part here follows
 * the parts with the same name in libcu.h, nvrtc.h, hiprtc.h and own_*.h, and adds what those parts
 * and the compiler's built-in header lack.
 *
 * Each "====" line starts a part of the header that it names.
 * server/worker/tools/std_headers_text.c joins the parts into headers. */
// clang-format off

/* ==== cassert assert.h ==== */
/* Cancels this header's include guard, because each inclusion must test NDEBUG again. */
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
/* The names in std refer to the compiler's own global functions, so that a call after `using
 * namespace std` is not ambiguous. */
namespace std
{
#define __WJ_MATH(name) using ::name; using ::name##f;
__WJ_MATH(acos) __WJ_MATH(acosh) __WJ_MATH(asin) __WJ_MATH(asinh) __WJ_MATH(atan) __WJ_MATH(atan2)
__WJ_MATH(atanh) __WJ_MATH(cbrt) __WJ_MATH(ceil) __WJ_MATH(copysign) __WJ_MATH(cos) __WJ_MATH(cosh)
__WJ_MATH(erf) __WJ_MATH(erfc) __WJ_MATH(exp) __WJ_MATH(exp2) __WJ_MATH(expm1) __WJ_MATH(fabs)
__WJ_MATH(fdim) __WJ_MATH(floor) __WJ_MATH(fma) __WJ_MATH(fmax) __WJ_MATH(fmin) __WJ_MATH(fmod)
__WJ_MATH(frexp) __WJ_MATH(hypot) __WJ_MATH(ilogb) __WJ_MATH(ldexp) __WJ_MATH(lgamma)
__WJ_MATH(llrint) __WJ_MATH(llround) __WJ_MATH(log) __WJ_MATH(log10) __WJ_MATH(log1p)
__WJ_MATH(log2) __WJ_MATH(logb) __WJ_MATH(lrint) __WJ_MATH(lround) __WJ_MATH(modf) __WJ_MATH(nan)
__WJ_MATH(nearbyint) __WJ_MATH(nextafter) __WJ_MATH(pow) __WJ_MATH(remainder) __WJ_MATH(remquo)
__WJ_MATH(rint) __WJ_MATH(round) __WJ_MATH(scalbln) __WJ_MATH(scalbn) __WJ_MATH(sin) __WJ_MATH(sinh)
__WJ_MATH(sqrt) __WJ_MATH(tan) __WJ_MATH(tanh) __WJ_MATH(tgamma) __WJ_MATH(trunc)
using ::abs;
__WJ_USE(fpclassify) __WJ_USE(isfinite) __WJ_USE(isinf) __WJ_USE(isnan) __WJ_USE(isnormal)
__WJ_USE(signbit)
}

/* ==== cstddef stddef.h ==== */
namespace std
{
__WJ_USE(max_align_t) __WJ_USE(ptrdiff_t) __WJ_USE(size_t)
using nullptr_t = decltype(nullptr);
}

/* ==== cstdint stdint.h ==== */
namespace std
{
__WJ_USE(int8_t) __WJ_USE(int16_t) __WJ_USE(int32_t) __WJ_USE(int64_t) __WJ_USE(uint8_t)
__WJ_USE(uint16_t) __WJ_USE(uint32_t) __WJ_USE(uint64_t)
__WJ_USE(int_fast8_t) __WJ_USE(int_fast16_t) __WJ_USE(int_fast32_t) __WJ_USE(int_fast64_t)
__WJ_USE(int_least8_t) __WJ_USE(int_least16_t) __WJ_USE(int_least32_t) __WJ_USE(int_least64_t)
__WJ_USE(intmax_t) __WJ_USE(intptr_t) __WJ_USE(size_t) __WJ_USE(uintmax_t) __WJ_USE(uintptr_t)
__WJ_USE(uint_fast8_t) __WJ_USE(uint_fast16_t) __WJ_USE(uint_fast32_t) __WJ_USE(uint_fast64_t)
__WJ_USE(uint_least8_t) __WJ_USE(uint_least16_t) __WJ_USE(uint_least32_t) __WJ_USE(uint_least64_t)
}

/* ==== cinttypes inttypes.h ==== */
#include <warmjit/std/cstdint>
#define PRId8 "d"
#define PRId16 "d"
#define PRId32 "d"
#define PRId64 "lld"
#define PRIdPTR "lld"
#define PRIdMAX "lld"
#define PRIi8 "i"
#define PRIi16 "i"
#define PRIi32 "i"
#define PRIi64 "lli"
#define PRIiPTR "lli"
#define PRIiMAX "lli"
#define PRIu8 "u"
#define PRIu16 "u"
#define PRIu32 "u"
#define PRIu64 "llu"
#define PRIuPTR "llu"
#define PRIuMAX "llu"
#define PRIx8 "x"
#define PRIx16 "x"
#define PRIx32 "x"
#define PRIx64 "llx"
#define PRIxPTR "llx"
#define PRIxMAX "llx"
#define PRIo32 "o"
#define PRIo64 "llo"
#define PRIX32 "X"
#define PRIX64 "llX"

/* ==== cctype ctype.h ==== */
#define __WJ_CLASS(name, ...) \
    __WJ_FN constexpr int name(int __c) { return __VA_ARGS__; } \
    namespace std { using ::name; }
__WJ_CLASS(isdigit, __c >= '0' && __c <= '9') __WJ_CLASS(isgraph, __c > ' ' && __c < 127)
__WJ_CLASS(islower, __c >= 'a' && __c <= 'z') __WJ_CLASS(isupper, __c >= 'A' && __c <= 'Z')
__WJ_CLASS(isblank, __c == ' ' || __c == '\t')
__WJ_CLASS(isspace, __c == ' ' || (__c >= '\t' && __c <= '\r'))
__WJ_CLASS(isalpha, islower(__c) || isupper(__c)) __WJ_CLASS(isalnum, isalpha(__c) || isdigit(__c))
__WJ_CLASS(isprint, isgraph(__c) || __c == ' ') __WJ_CLASS(ispunct, isgraph(__c) && !isalnum(__c))
__WJ_CLASS(iscntrl, __c >= 0 && __c <= 127 && !isprint(__c))
__WJ_CLASS(tolower, isupper(__c) ? __c - 'A' + 'a' : __c)
__WJ_CLASS(toupper, islower(__c) ? __c - 'a' + 'A' : __c)
__WJ_CLASS(isxdigit, isdigit(__c) || (tolower(__c) >= 'a' && tolower(__c) <= 'f'))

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
__WJ_USE(abort) __WJ_USE(abs) __WJ_USE(calloc) __WJ_USE(div) __WJ_USE(div_t) __WJ_USE(free)
__WJ_USE(labs) __WJ_USE(ldiv) __WJ_USE(ldiv_t) __WJ_USE(llabs) __WJ_USE(lldiv) __WJ_USE(lldiv_t)
__WJ_USE(malloc)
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
__WJ_USE(memchr) __WJ_USE(memcmp) __WJ_USE(memcpy) __WJ_USE(memmove) __WJ_USE(memset)
__WJ_USE(strcat) __WJ_USE(strchr) __WJ_USE(strcmp) __WJ_USE(strcpy) __WJ_USE(strlen)
__WJ_USE(strncmp) __WJ_USE(strncpy) __WJ_USE(strrchr) __WJ_USE(strstr)
}
