/* The headers of --std-headers for hiprtc, but for the traits in hiprtc_traits.h.
 * server/worker/tools/std_headers_text.c says how this file is cut up. ROCm has no library to
 * forward to, so they are written out. A constexpr function runs on the device without being
 * marked. */

/* ==== cassert ==== */
#define __WJ_ASSERT_FAIL(text) __assert_fail(text, __FILE__, __LINE__, __PRETTY_FUNCTION__)

/* ==== climits ==== */
#define CHAR_BIT 8
#define SCHAR_MIN (-128)
#define SCHAR_MAX 127
#define UCHAR_MAX 255
#ifdef __CHAR_UNSIGNED__
#define CHAR_MIN 0
#define CHAR_MAX UCHAR_MAX
#else
#define CHAR_MIN SCHAR_MIN
#define CHAR_MAX SCHAR_MAX
#endif
#define SHRT_MIN (-32768)
#define SHRT_MAX 32767
#define USHRT_MAX 65535
#define INT_MIN (-INT_MAX - 1)
#define INT_MAX __INT_MAX__
#define UINT_MAX (INT_MAX * 2U + 1)
#define LONG_MIN (-LONG_MAX - 1)
#define LONG_MAX __LONG_MAX__
#define ULONG_MAX (LONG_MAX * 2UL + 1)
#define LLONG_MIN (-LLONG_MAX - 1)
#define LLONG_MAX __LONG_LONG_MAX__
#define ULLONG_MAX (LLONG_MAX * 2ULL + 1)

/* ==== cmath ==== */
#ifndef INFINITY
#define INFINITY __builtin_inff()
#endif
#ifndef NAN
#define NAN __builtin_nanf("")
#endif
#ifndef FP_NAN
#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4
#endif
template <class _T> constexpr int fpclassify(_T __x)
{
    return __builtin_fpclassify(FP_NAN, FP_INFINITE, FP_NORMAL, FP_SUBNORMAL, FP_ZERO, __x + 0.0F);
}

/* ==== cstddef ==== */
#ifndef NULL
#define NULL __null
#endif
#ifndef offsetof
#define offsetof(type, member) __builtin_offsetof(type, member)
#endif
typedef __PTRDIFF_TYPE__ ptrdiff_t;
struct alignas(16) max_align_t {
    char __bytes[16];
};

/* ==== cstdint ==== */
#include <warmjit/std/climits>
/* hiprtc's own int64_t is long long, where the host's is long. */
#define __WJ_INTEGERS(bits, _T)                                               \
    typedef signed _T int##bits##_t, int_least##bits##_t, int_fast##bits##_t; \
    typedef unsigned _T uint##bits##_t, uint_least##bits##_t, uint_fast##bits##_t;
__WJ_INTEGERS(8, char)
__WJ_INTEGERS(16, short)
__WJ_INTEGERS(32, int)
__WJ_INTEGERS(64, long long)
typedef long intptr_t, intmax_t;
typedef unsigned long uintptr_t, uintmax_t;
#define INT8_MIN SCHAR_MIN
#define INT8_MAX SCHAR_MAX
#define UINT8_MAX UCHAR_MAX
#define INT16_MIN SHRT_MIN
#define INT16_MAX SHRT_MAX
#define UINT16_MAX USHRT_MAX
#define INT32_MIN INT_MIN
#define INT32_MAX INT_MAX
#define UINT32_MAX UINT_MAX
#define INT64_MIN LLONG_MIN
#define INT64_MAX LLONG_MAX
#define UINT64_MAX ULLONG_MAX
#define INTPTR_MIN LONG_MIN
#define INTPTR_MAX LONG_MAX
#define UINTPTR_MAX ULONG_MAX
#define INTMAX_MIN LONG_MIN
#define INTMAX_MAX LONG_MAX
#define UINTMAX_MAX ULONG_MAX
#define PTRDIFF_MIN LONG_MIN
#define PTRDIFF_MAX LONG_MAX
#define SIZE_MAX ULONG_MAX
#define INT8_C(n) n
#define UINT8_C(n) n
#define INT16_C(n) n
#define UINT16_C(n) n
#define INT32_C(n) n
#define UINT32_C(n) n##U
#define INT64_C(n) n##LL
#define UINT64_C(n) n##ULL
#define INTMAX_C(n) n##L
#define UINTMAX_C(n) n##UL

/* ==== hip/hip_runtime.h hip/hip_fp16.h ==== */
/* hiprtc has what these declare built in, but for the C headers that they include. */
#include <warmjit/std/cassert>
#include <warmjit/std/climits>
#include <warmjit/std/cmath>
#include <warmjit/std/cstddef>
#include <warmjit/std/cstdint>

/* ==== algorithm ==== */
#include <warmjit/std/utility>
namespace std
{
template <class _T> constexpr const _T &min(const _T &__a, const _T &__b)
{
    return __b < __a ? __b : __a;
}

template <class _T> constexpr const _T &max(const _T &__a, const _T &__b)
{
    return __a < __b ? __b : __a;
}

template <class _T> constexpr const _T &clamp(const _T &value, const _T &__low, const _T &__high)
{
    return value < __low ? __low : __high < value ? __high : value;
}
} // namespace std

/* ==== initializer_list ==== */
#include <warmjit/std/cstddef>
namespace std
{
/* The compiler fills in the two members. */
template <class _T> class initializer_list
{
    const _T *first = nullptr;
    size_t __count = 0;

  public:
    using value_type = _T;
    using iterator = const _T *;
    using const_iterator = const _T *;
    // clang-format off
    constexpr initializer_list() noexcept {}
    constexpr size_t size() const noexcept { return __count; }
    constexpr const _T *begin() const noexcept { return first; }
    constexpr const _T *end() const noexcept { return first + __count; }
    // clang-format on
};
} // namespace std

/* ==== limits ==== */
#include <warmjit/std/cfloat>
#include <warmjit/std/type_traits>
namespace std
{
// clang-format off
enum float_round_style {
    round_indeterminate = -1, round_toward_zero, round_to_nearest, round_toward_infinity,
    round_toward_neg_infinity
};

/* All zero or false. The others hide what differs. */
template <class _T> struct __no_limits {
    static constexpr bool is_specialized = false, is_signed = false, is_integer = false,
        is_exact = false, is_bounded = false, is_modulo = false, is_iec559 = false,
        has_infinity = false, has_quiet_NaN = false, has_signaling_NaN = false;
    static constexpr int radix = 0, digits = 0, digits10 = 0, max_digits10 = 0, min_exponent = 0,
        max_exponent = 0, min_exponent10 = 0, max_exponent10 = 0;
    static constexpr float_round_style round_style = round_toward_zero;
#define __WJ_LIMIT(name, value) static constexpr _T name() noexcept { return _T(value); }
    __WJ_LIMIT(min, ) __WJ_LIMIT(max, ) __WJ_LIMIT(lowest, ) __WJ_LIMIT(epsilon, )
    __WJ_LIMIT(round_error, ) __WJ_LIMIT(denorm_min, ) __WJ_LIMIT(infinity, )
    __WJ_LIMIT(quiet_NaN, ) __WJ_LIMIT(signaling_NaN, )
};

template <class _T> struct __integer_limits : __no_limits<_T> {
    static constexpr bool is_specialized = true, is_integer = true, is_exact = true,
        is_bounded = true, is_signed = _T(-1) < _T(0),
        is_modulo = !is_signed && !is_same<_T, bool>::value;
    static constexpr int radix = 2,
        digits = is_same<_T, bool>::value ? 1 : 8 * sizeof(_T) - is_signed,
        digits10 = digits * 30103 / 100000;
    __WJ_LIMIT(max, ~0ULL >> (64 - digits))
    __WJ_LIMIT(min, is_signed ? -max() - 1 : 0)
    __WJ_LIMIT(lowest, min())
};

template <class _T> struct numeric_limits
    : conditional_t<is_integral<_T>::value, __integer_limits<_T>, __no_limits<_T>> {};
template <class _T> struct numeric_limits<const _T> : numeric_limits<_T> {};
template <class _T> struct numeric_limits<volatile _T> : numeric_limits<_T> {};
template <class _T> struct numeric_limits<const volatile _T> : numeric_limits<_T> {};

#define __WJ_FLOAT_LIMITS(type, P, suffix)                                                         \
    template <> struct numeric_limits<type> : __no_limits<type> {                                  \
        using _T = type;                                                                           \
        static constexpr bool is_specialized = true, is_signed = true, is_bounded = true,          \
            is_iec559 = true, has_infinity = true, has_quiet_NaN = true, has_signaling_NaN = true; \
        static constexpr int radix = 2, digits = P##_MANT_DIG, digits10 = P##_DIG,                 \
            max_digits10 = P##_DECIMAL_DIG, min_exponent = P##_MIN_EXP,                            \
            max_exponent = P##_MAX_EXP, min_exponent10 = P##_MIN_10_EXP,                           \
            max_exponent10 = P##_MAX_10_EXP;                                                       \
        static constexpr float_round_style round_style = round_to_nearest;                         \
        __WJ_LIMIT(min, P##_MIN) __WJ_LIMIT(max, P##_MAX) __WJ_LIMIT(lowest, -P##_MAX)             \
        __WJ_LIMIT(epsilon, P##_EPSILON) __WJ_LIMIT(round_error, 0.5)                              \
        __WJ_LIMIT(denorm_min, P##_TRUE_MIN) __WJ_LIMIT(infinity, __builtin_inf##suffix())         \
        __WJ_LIMIT(quiet_NaN, __builtin_nan##suffix(""))                                           \
        __WJ_LIMIT(signaling_NaN, __builtin_nans##suffix(""))                                      \
    };
__WJ_FLOAT_LIMITS(float, FLT, f)
__WJ_FLOAT_LIMITS(double, DBL, )
// clang-format on
} // namespace std

/* ==== new ==== */
#include <warmjit/std/cstddef>
inline __device__ void *operator new(size_t, void *__place) noexcept
{
    return __place;
}

inline __device__ void *operator new[](size_t, void *__place) noexcept
{
    return __place;
}

/* ==== utility ==== */
#include <warmjit/std/initializer_list>
#include <warmjit/std/type_traits>
namespace std
{
// clang-format off
template <class _T> constexpr remove_reference_t<_T> &&move(_T &&value) noexcept
{ return static_cast<remove_reference_t<_T> &&>(value); }
template <class _T> constexpr _T &&forward(remove_reference_t<_T> &value) noexcept
{ return static_cast<_T &&>(value); }
template <class _T> constexpr _T &&forward(remove_reference_t<_T> &&value) noexcept
{ return static_cast<_T &&>(value); }
template <class _T> constexpr const _T &as_const(_T &value) noexcept { return value; }

template <class _T, class _U = _T> constexpr _T exchange(_T &__place, _U &&value)
{
    _T __old = std::move(__place);
    __place = std::forward<_U>(value);
    return __old;
}
template <class _T> constexpr void swap(_T &__a, _T &__b)
{ __b = std::exchange(__a, std::move(__b)); }
template <class _T, size_t _N> constexpr void swap(_T (&__a)[_N], _T (&__b)[_N])
{
    for (size_t __i = 0; __i < _N; __i++)
        swap(__a[__i], __b[__i]);
}

template <class _T, _T... _I> struct integer_sequence {
    using value_type = _T;
    static constexpr size_t size() noexcept { return sizeof...(_I); }
};
template <class _T, _T _N>
using make_integer_sequence = __make_integer_seq<integer_sequence, _T, _N>;
template <size_t... _I> using index_sequence = integer_sequence<size_t, _I...>;
template <size_t _N> using make_index_sequence = make_integer_sequence<size_t, _N>;
template <class... _T> using index_sequence_for = make_index_sequence<sizeof...(_T)>;

template <class _A, class _B> struct pair {
    using first_type = _A;
    using second_type = _B;
    _A first;
    _B second;
    constexpr pair() : first(), second() {}
    constexpr pair(const _A &__a, const _B &__b) : first(__a), second(__b) {}
    template <class _C, class _D,
              class = enable_if_t<is_constructible_v<_A, _C> && is_constructible_v<_B, _D>>>
    constexpr pair(_C &&__a, _D &&__b)
        : first(std::forward<_C>(__a)), second(std::forward<_D>(__b)) {}
    template <class _C, class _D>
    constexpr pair(const pair<_C, _D> &__other) : first(__other.first), second(__other.second) {}
};
template <class _A, class _B> constexpr pair<decay_t<_A>, decay_t<_B>> make_pair(_A &&__a, _B &&__b)
{ return {std::forward<_A>(__a), std::forward<_B>(__b)}; }

#define __WJ_COMPARE(op, result)  \
    template <class _A, class _B> \
    constexpr bool operator op(const pair<_A, _B> &__a, const pair<_A, _B> &__b) { return result; }
__WJ_COMPARE(==, __a.first == __b.first && __a.second == __b.second)
__WJ_COMPARE(<, __a.first < __b.first || (!(__b.first < __a.first) && __a.second < __b.second))
__WJ_COMPARE(!=, !(__a == __b)) __WJ_COMPARE(>, __b < __a)
__WJ_COMPARE(<=, !(__b < __a)) __WJ_COMPARE(>=, !(__a < __b))
// clang-format on
} // namespace std
