/* warmjit's implementation of numeric limits, bit operations, complex numbers and atomics, in
 * C++11. --std-headers uses these parts where there is no libcu++ header to forward to (see
 * libcu.h).
 *
 * Each "====" line starts a part of the header that it names.
 * server/worker/tools/std_headers_text.c joins the parts into headers. */
// clang-format off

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
#define INT_MAX 2147483647
#define UINT_MAX (INT_MAX * 2U + 1)
#define LONG_MIN (-LONG_MAX - 1)
#define LONG_MAX 9223372036854775807L
#define ULONG_MAX (LONG_MAX * 2UL + 1)
#define LLONG_MIN (-LLONG_MAX - 1)
#define LLONG_MAX 9223372036854775807LL
#define ULLONG_MAX (LLONG_MAX * 2ULL + 1)

/* ==== cmath ==== */
#include <warmjit/std/cfloat>
#ifndef INFINITY
#define INFINITY __WJ_INFINITY
#endif
#ifndef NAN
#define NAN __WJ_NAN
#endif
#ifndef FP_NAN
#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4
#endif
template <class _T> __WJ_FN constexpr int fpclassify(_T __x)
{
    return __x != __x ? FP_NAN : __x == 0 ? FP_ZERO
        : __x == INFINITY || __x == -INFINITY ? FP_INFINITE
        : (__x > 0 ? __x : -__x) < (sizeof __x == 4 ? FLT_MIN : DBL_MIN) ? FP_SUBNORMAL : FP_NORMAL;
}
#ifndef __clang__
template <class _T> __WJ_FN constexpr bool isnormal(_T __x) { return fpclassify(__x) == FP_NORMAL; }
#endif

/* ==== cstddef ==== */
#ifndef NULL
#define NULL __null
#endif
struct alignas(16) max_align_t { char __bytes[16]; };
#if __cplusplus >= 201703L
namespace std
{
enum class byte : unsigned char {};
template <class _T> __WJ_FN constexpr _T to_integer(byte __it) noexcept { return _T(__it); }
}
#endif

/* ==== cstdint ==== */
#include <warmjit/std/climits>
/* int64_t is long long under both NVRTC and hiprtc, although the host's int64_t is long. */
#define __WJ_INTEGERS(bits, _T)                                               \
    typedef signed _T int##bits##_t, int_least##bits##_t, int_fast##bits##_t; \
    typedef unsigned _T uint##bits##_t, uint_least##bits##_t, uint_fast##bits##_t;
__WJ_INTEGERS(8, char)
__WJ_INTEGERS(16, short)
__WJ_INTEGERS(32, int)
__WJ_INTEGERS(64, long long)
typedef __WJ_WORD intptr_t, intmax_t;
typedef unsigned __WJ_WORD uintptr_t, uintmax_t;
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

/* ==== limits ==== */
#include <warmjit/std/cfloat>
#include <warmjit/std/type_traits>
namespace std
{
enum float_round_style {
    round_indeterminate = -1, round_toward_zero, round_to_nearest, round_toward_infinity,
    round_toward_neg_infinity
};
enum float_denorm_style { denorm_indeterminate = -1, denorm_absent, denorm_present };

/* The default limits, all zero or false. Derived classes redefine the members that differ. */
template <class _T> struct __no_limits {
    static constexpr bool is_specialized = false, is_signed = false, is_integer = false,
        is_exact = false, is_bounded = false, is_modulo = false, is_iec559 = false,
        has_infinity = false, has_quiet_NaN = false, has_signaling_NaN = false,
        has_denorm_loss = false, traps = false, tinyness_before = false;
    static constexpr float_denorm_style has_denorm = denorm_absent;
    static constexpr int radix = 0, digits = 0, digits10 = 0, max_digits10 = 0, min_exponent = 0,
        max_exponent = 0, min_exponent10 = 0, max_exponent10 = 0;
    static constexpr float_round_style round_style = round_toward_zero;
#define __WJ_LIMIT(name, value) __WJ_FN static constexpr _T name() noexcept { return _T(value); }
    __WJ_LIMIT(min, ) __WJ_LIMIT(max, ) __WJ_LIMIT(lowest, ) __WJ_LIMIT(epsilon, )
    __WJ_LIMIT(round_error, ) __WJ_LIMIT(denorm_min, ) __WJ_LIMIT(infinity, )
    __WJ_LIMIT(quiet_NaN, ) __WJ_LIMIT(signaling_NaN, )
};

template <class _T> struct __integer_limits : __no_limits<_T> {
    static constexpr bool is_specialized = true, is_integer = true, is_exact = true,
        is_bounded = true, is_signed = std::is_signed<_T>::value,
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

template <class _T, bool _Is_float = sizeof(_T) == 4> struct __float_limits : __no_limits<_T> {
#define __WJ_BY_SIZE(name) (_Is_float ? FLT_##name : DBL_##name)
    static constexpr bool is_specialized = true, is_signed = true, is_bounded = true,
        is_iec559 = true, has_infinity = true, has_quiet_NaN = true, has_signaling_NaN = true;
    static constexpr int radix = 2, digits = __WJ_BY_SIZE(MANT_DIG), digits10 = __WJ_BY_SIZE(DIG),
        max_digits10 = __WJ_BY_SIZE(DECIMAL_DIG), min_exponent = __WJ_BY_SIZE(MIN_EXP),
        max_exponent = __WJ_BY_SIZE(MAX_EXP), min_exponent10 = __WJ_BY_SIZE(MIN_10_EXP),
        max_exponent10 = __WJ_BY_SIZE(MAX_10_EXP);
    static constexpr float_round_style round_style = round_to_nearest;
    static constexpr float_denorm_style has_denorm = denorm_present;
    __WJ_LIMIT(min, __WJ_BY_SIZE(MIN)) __WJ_LIMIT(max, __WJ_BY_SIZE(MAX)) __WJ_LIMIT(lowest, -max())
    __WJ_LIMIT(epsilon, __WJ_BY_SIZE(EPSILON)) __WJ_LIMIT(denorm_min, __WJ_BY_SIZE(TRUE_MIN))
    __WJ_LIMIT(round_error, 0.5) __WJ_LIMIT(infinity, __WJ_INFINITY) __WJ_LIMIT(quiet_NaN, __WJ_NAN)
    __WJ_LIMIT(signaling_NaN, _Is_float ? _T(__WJ_SIGNALING(f)) : _T(__WJ_SIGNALING()))
};
template <> struct numeric_limits<float> : __float_limits<float> {};
template <> struct numeric_limits<double> : __float_limits<double> {};
template <> struct numeric_limits<long double> : __float_limits<long double> {};
}

/* ==== bit ==== */
#include <warmjit/std/type_traits>
namespace std
{
enum class endian { little, big, native = little };

#ifdef __clang__
template <class _To, class _From> __WJ_FN constexpr _To bit_cast(const _From &__from) noexcept
{ return __builtin_bit_cast(_To, __from); }
template <class _T> __WJ_FN constexpr int popcount(_T __x) noexcept
{ return __builtin_popcountll(__x); }
template <class _T> __WJ_FN constexpr int bit_width(_T __x) noexcept
{ return __x ? 64 - __builtin_clzll(__x) : 0; }
#else
template <class _To, class _From> __WJ_FN _To bit_cast(const _From &__from) noexcept
{
    static_assert(sizeof(_To) == sizeof(_From), "bit_cast needs types of one size");
    _To __to;
    memcpy(&__to, &__from, sizeof __to);
    return __to;
}
/* popcount() and bit_width() use recursion, because NVRTC's intrinsics are not constexpr. */
template <class _T> __WJ_FN constexpr int popcount(_T __x) noexcept
{ return __x ? 1 + std::popcount(__x & (__x - 1ULL)) : 0; }
__WJ_FN constexpr int __width(unsigned long long __x, int __half)
{ return !__half ? int(__x) : __x >> __half ? __half + __width(__x >> __half, __half / 2)
    : __width(__x, __half / 2); }
template <class _T> __WJ_FN constexpr int bit_width(_T __x) noexcept
{ return std::__width(__x, 32); }
#endif
template <class _T> __WJ_FN constexpr int countl_zero(_T __x) noexcept
{ return 8 * sizeof(_T) - std::bit_width(__x); }
template <class _T> __WJ_FN constexpr int countr_zero(_T __x) noexcept
{ return std::bit_width(_T(~__x & (__x - 1))); }
template <class _T> __WJ_FN constexpr int countl_one(_T __x) noexcept
{ return std::countl_zero(_T(~__x)); }
template <class _T> __WJ_FN constexpr int countr_one(_T __x) noexcept
{ return std::countr_zero(_T(~__x)); }
template <class _T> __WJ_FN constexpr bool has_single_bit(_T __x) noexcept
{ return __x && !(__x & (__x - 1)); }
template <class _T> __WJ_FN constexpr _T bit_floor(_T __x) noexcept
{ return __x ? _T(1) << (std::bit_width(__x) - 1) : 0; }
template <class _T> __WJ_FN constexpr _T bit_ceil(_T __x) noexcept
{ return __x > 1 ? _T(1) << std::bit_width(_T(__x - 1)) : 1; }
template <class _T, unsigned _Mask = 8 * sizeof(_T) - 1>
__WJ_FN constexpr _T rotl(_T __x, int __by) noexcept
{ return _T(__x << (__by & _Mask) | __x >> (-__by & _Mask)); }
template <class _T> __WJ_FN constexpr _T rotr(_T __x, int __by) noexcept
{ return std::rotl(__x, -__by); }
}

/* ==== complex ==== */
#include <warmjit/std/cmath>
#include <warmjit/std/type_traits>
namespace std
{
/* The arithmetic uses the textbook formulas, with no special handling of infinities and NaNs. */
template <class _T> class complex
{
    _T __re, __im;

  public:
    using value_type = _T;
    __WJ_FN constexpr complex(const _T &__x = _T(), const _T &__y = _T()) : __re(__x), __im(__y) {}
    template <class _U, enable_if_t<(sizeof(_U) <= sizeof(_T)), int> = 0>
    __WJ_FN constexpr complex(const complex<_U> &__z) : __re(__z.real()), __im(__z.imag()) {}
    template <class _U, enable_if_t<(sizeof(_U) > sizeof(_T)), int> = 0>
    __WJ_FN constexpr explicit complex(const complex<_U> &__z)
        : __re(__z.real()), __im(__z.imag()) {}
    __WJ_FN constexpr _T real() const { return __re; }
    __WJ_FN constexpr _T imag() const { return __im; }
    __WJ_STEPS void real(_T __part) { __re = __part; }
    __WJ_STEPS void imag(_T __part) { __im = __part; }
#define __WJ_UPDATE(op) \
    __WJ_STEPS complex &operator op##=(const _T &__x) { return *this = *this op __x; } \
    template <class _U> __WJ_STEPS complex &operator op##=(const complex<_U> &__z) \
    { return *this = *this op complex(__z); }
    __WJ_UPDATE(+) __WJ_UPDATE(-) __WJ_UPDATE(*) __WJ_UPDATE(/)
#undef __WJ_UPDATE
};

/* Shorthand for the formulas below, in which __z is A + Bi and __w is C + Di. */
#define __WJ_A __z.real()
#define __WJ_B __z.imag()
#define __WJ_C __w.real()
#define __WJ_D __w.imag()
#define __WJ_OF(result, name, ...) \
    template <class _T> __WJ_FN result name(const complex<_T> &__z) { return __VA_ARGS__; }
#define __WJ_WITH(result, name, first, second, ...) \
    template <class _T> __WJ_FN constexpr result name(const first &__z, const second &__w) \
    { return __VA_ARGS__; }
#define __WJ_Z complex<_T>

__WJ_OF(constexpr _T, real, __WJ_A) __WJ_OF(constexpr _T, imag, __WJ_B)
__WJ_OF(constexpr _T, norm, __WJ_A * __WJ_A + __WJ_B * __WJ_B)
__WJ_OF(constexpr __WJ_Z, conj, {__WJ_A, -__WJ_B})
__WJ_OF(constexpr __WJ_Z, operator+, __z) __WJ_OF(constexpr __WJ_Z, operator-, {-__WJ_A, -__WJ_B})
__WJ_OF(_T, abs, hypot(__WJ_A, __WJ_B)) __WJ_OF(_T, arg, atan2(__WJ_B, __WJ_A))
template <class _T> __WJ_FN constexpr __WJ_Z __quotient(__WJ_Z __z, __WJ_Z __w, _T __scale)
{ return (__z * std::conj(__w / __scale)) / (std::norm(__w / __scale) * __scale); }

__WJ_WITH(__WJ_Z, operator+, __WJ_Z, __WJ_Z, {__WJ_A + __WJ_C, __WJ_B + __WJ_D})
__WJ_WITH(__WJ_Z, operator+, __WJ_Z, _T, {__WJ_A + __w, __WJ_B})
__WJ_WITH(__WJ_Z, operator+, _T, __WJ_Z, __w + __z)
__WJ_WITH(__WJ_Z, operator-, __WJ_Z, __WJ_Z, __z + -__w)
__WJ_WITH(__WJ_Z, operator-, __WJ_Z, _T, __z + -__w)
__WJ_WITH(__WJ_Z, operator-, _T, __WJ_Z, -__w + __z)
__WJ_WITH(__WJ_Z, operator*, __WJ_Z, __WJ_Z, {__WJ_A * __WJ_C - __WJ_B * __WJ_D,
    __WJ_A * __WJ_D + __WJ_B * __WJ_C})
__WJ_WITH(__WJ_Z, operator*, __WJ_Z, _T, {__WJ_A * __w, __WJ_B * __w})
__WJ_WITH(__WJ_Z, operator*, _T, __WJ_Z, __w * __z)
__WJ_WITH(__WJ_Z, operator/, __WJ_Z, _T, {__WJ_A / __w, __WJ_B / __w})
__WJ_WITH(__WJ_Z, operator/, __WJ_Z, __WJ_Z,
          std::__quotient(__z, __w, (__WJ_C < 0 ? -__WJ_C : __WJ_C) + (__WJ_D < 0 ? -__WJ_D
              : __WJ_D)))
__WJ_WITH(__WJ_Z, operator/, _T, __WJ_Z, __WJ_Z(__z) / __w)
__WJ_WITH(bool, operator==, __WJ_Z, __WJ_Z, __WJ_A == __WJ_C && __WJ_B == __WJ_D)
__WJ_WITH(bool, operator==, __WJ_Z, _T, __z == __WJ_Z(__w))
__WJ_WITH(bool, operator==, _T, __WJ_Z, __WJ_Z(__z) == __w)
__WJ_WITH(bool, operator!=, __WJ_Z, __WJ_Z, !(__z == __w))
__WJ_WITH(bool, operator!=, __WJ_Z, _T, !(__z == __w))
__WJ_WITH(bool, operator!=, _T, __WJ_Z, !(__z == __w))

template <class _T> __WJ_FN __WJ_Z polar(const _T &__size, const _T &__angle = _T())
{ return {__size * cos(__angle), __size * sin(__angle)}; }
template <class _T> __WJ_FN __WJ_Z sqrt(const __WJ_Z &__z)
{
    _T __large = sqrt((abs(__z) + fabs(__WJ_A)) / 2), __small = __large == 0 ? 0
        : fabs(__WJ_B) / (2 * __large);
    return {__WJ_A < 0 ? __small : __large, copysign(__WJ_A < 0 ? __large : __small, __WJ_B)};
}
__WJ_OF(__WJ_Z, __times_i, {-__WJ_B, __WJ_A}) __WJ_OF(__WJ_Z, __over_i, {__WJ_B, -__WJ_A})
__WJ_OF(__WJ_Z, exp, std::polar(exp(__WJ_A), __WJ_B))
__WJ_OF(__WJ_Z, log, {log(abs(__z)), arg(__z)}) __WJ_OF(__WJ_Z, log10, log(__z) / log(_T(10)))
__WJ_OF(__WJ_Z, sinh, {sinh(__WJ_A) * cos(__WJ_B), cosh(__WJ_A) * sin(__WJ_B)})
__WJ_OF(__WJ_Z, cosh, {cosh(__WJ_A) * cos(__WJ_B), sinh(__WJ_A) * sin(__WJ_B)})
__WJ_OF(__WJ_Z, tanh, __WJ_Z(tanh(__WJ_A), tan(__WJ_B)) / __WJ_Z(1, tanh(__WJ_A) * tan(__WJ_B)))
__WJ_OF(__WJ_Z, sin, __over_i(sinh(__times_i(__z)))) __WJ_OF(__WJ_Z, cos, cosh(__times_i(__z)))
__WJ_OF(__WJ_Z, tan, __over_i(tanh(__times_i(__z))))
__WJ_OF(__WJ_Z, asinh, __WJ_A < 0 ? -log(sqrt(__z * __z + _T(1)) - __z)
    : log(sqrt(__z * __z + _T(1)) + __z))
__WJ_OF(__WJ_Z, acosh, log(__z + sqrt(__z + _T(1)) * sqrt(__z - _T(1))))
__WJ_OF(__WJ_Z, atanh, (log(_T(1) + __z) - log(_T(1) - __z)) / _T(2))
__WJ_OF(__WJ_Z, asin, __over_i(asinh(__times_i(__z)))) __WJ_OF(__WJ_Z, acos, _T(M_PI_2) - asin(__z))
__WJ_OF(__WJ_Z, atan, __over_i(atanh(__times_i(__z))))
__WJ_OF(__WJ_Z, proj, isinf(__WJ_A) || isinf(__WJ_B) ? __WJ_Z(INFINITY, copysign(_T(0), __WJ_B))
    : __z)
template <class _T> __WJ_FN __WJ_Z pow(const __WJ_Z &__z, const __WJ_Z &__w)
{ return __z == _T(0) ? __WJ_Z(__w == _T(0)) : exp(__w * log(__z)); }
template <class _T> __WJ_FN __WJ_Z pow(const __WJ_Z &__z, const type_identity_t<_T> &__x)
{ return pow(__z, __WJ_Z(__x)); }
template <class _T> __WJ_FN __WJ_Z pow(const type_identity_t<_T> &__x, const __WJ_Z &__w)
{ return pow(__WJ_Z(__x), __w); }

/* Overloads that treat a real number as a complex number with no imaginary part. */
template <class _T>
using __real_part = enable_if_t<is_arithmetic<_T>::value, conditional_t<is_integral<_T>::value,
    double, _T>>;
template <class _T> __WJ_FN constexpr __real_part<_T> real(_T __x) { return __x; }
template <class _T> __WJ_FN constexpr __real_part<_T> imag(_T) { return 0; }
template <class _T> __WJ_FN constexpr __real_part<_T> norm(_T __x)
{ return __real_part<_T>(__x) * __x; }
template <class _T> __WJ_FN __real_part<_T> arg(_T __x)
{ return arg(complex<__real_part<_T>>(__x)); }
template <class _T> __WJ_FN constexpr complex<__real_part<_T>> conj(_T __x)
{ return __real_part<_T>(__x); }
}

/* ==== atomic ==== */
#include <warmjit/std/bit>
#include <warmjit/std/cstdint>
namespace std
{
/* Every memory order is treated as memory_order_seq_cst, the strongest. */
enum memory_order {
    memory_order_relaxed, memory_order_consume, memory_order_acquire, memory_order_release,
    memory_order_acq_rel, memory_order_seq_cst
};
#define __WJ_ORDER memory_order = memory_order_seq_cst
inline __device__ void atomic_thread_fence(memory_order) { __threadfence_system(); }

/* Atomically replaces the value at `__place` with __change(old value), and returns the old value. A
 * value of 1 or 2 bytes is changed by swapping the 32-bit word that holds it. */
template <class _T, class _F> __device__ _T __update(_T *__place, _F __change)
{
    static_assert(sizeof(_T) <= 8 &&
        !(sizeof(_T) & (sizeof(_T) - 1)), "an atomic has 1, 2, 4 or 8 bytes");
    using _Word = conditional_t<sizeof(_T) == 8, unsigned long long, unsigned>;
    struct _Parts { _T __of[sizeof(_Word) / sizeof(_T)]; };
    size_t __offset = reinterpret_cast<size_t>(__place) % sizeof(_Word), __i =
        __offset / sizeof(_T);
    auto *__word = reinterpret_cast<_Word *>(reinterpret_cast<char *>(__place) - __offset);
    __threadfence_system();
    for (_Word __seen = *static_cast<volatile _Word *>(__word), __old;;) {
        _Parts __parts = std::bit_cast<_Parts>(__old = __seen);
        __parts.__of[__i] = __change(__parts.__of[__i]);
        if ((__seen = atomicCAS(__word, __old, std::bit_cast<_Word>(__parts))) == __old)
            return __threadfence_system(), std::bit_cast<_Parts>(__old).__of[__i];
    }
}

/* The operations that atomic and atomic_ref share. The derived class `_Self` supplies __place(),
 * which returns the address of the value. */
template <class _Self, class _T> struct __atomic {
    using value_type = _T;
    using difference_type = conditional_t<is_pointer<_T>::value, ptrdiff_t, _T>;
    static constexpr bool is_always_lock_free = true;
    __device__ _T *__at() const
    { return const_cast<_T *>(static_cast<const _Self *>(this)->__place()); }
    __device__ bool is_lock_free() const { return true; }
    __device__ _T load(__WJ_ORDER) const
    { return std::__update(__at(), [](_T __old) { return __old; }); }
    __device__ operator _T() const { return load(); }
    __device__ _T exchange(_T __new, __WJ_ORDER) const
    { return std::__update(__at(), [=](_T) { return __new; }); }
    __device__ void store(_T __new, __WJ_ORDER) const { exchange(__new); }
    __device__ bool compare_exchange_strong(_T &__expected, _T __new, __WJ_ORDER, __WJ_ORDER) const
    {
        _T __wanted = __expected;
        __expected = std::__update(__at(), [=](_T __old)
        { return __has_bytes(__old, __wanted) ? __new : __old; });
        return __has_bytes(__expected, __wanted);
    }
    __device__ bool compare_exchange_weak(_T &__expected, _T __new, __WJ_ORDER, __WJ_ORDER) const
    { return compare_exchange_strong(__expected, __new); }
    __device__ static bool __has_bytes(_T __a, _T __b)
    { return std::bit_cast<make_unsigned_t<_T>>(__a) == std::bit_cast<make_unsigned_t<_T>>(__b); }
#define __WJ_FETCH(name, op) \
    __device__ _T name(difference_type __by, __WJ_ORDER) const \
    { return std::__update(__at(), [=](_T __old) { return _T(__old op __by); }); } \
    __device__ _T operator op##=(difference_type __by) const { return name(__by) op __by; }
    __WJ_FETCH(fetch_add, +) __WJ_FETCH(fetch_sub, -) __WJ_FETCH(fetch_and, &)
    __WJ_FETCH(fetch_or, |) __WJ_FETCH(fetch_xor, ^)
    __device__ _T operator++() const { return *this += 1; }
    __device__ _T operator--() const { return *this -= 1; }
    __device__ _T operator++(int) const { return fetch_add(1); }
    __device__ _T operator--(int) const { return fetch_sub(1); }
};

template <class _T> struct atomic : __atomic<atomic<_T>, _T> {
    alignas(sizeof(_T)) mutable _T __value;
    atomic() = default;
    atomic(const atomic &) = delete;
    __WJ_FN constexpr atomic(_T __start) : __value(__start) {}
    __device__ _T operator=(_T __new) { return this->store(__new), __new; }
    __device__ _T *__place() const { return &__value; }
};
template <class _T> struct atomic_ref : __atomic<atomic_ref<_T>, _T> {
    _T *__value;
    __device__ explicit atomic_ref(_T &__it) : __value(&__it) {}
    __device__ _T operator=(_T __new) const { return this->store(__new), __new; }
    __device__ _T *__place() const { return __value; }
};
struct atomic_flag {
    atomic<unsigned> __is_set;
    __WJ_FN constexpr atomic_flag(bool __start = false) : __is_set(__start) {}
    __device__ bool test_and_set(__WJ_ORDER) { return __is_set.exchange(1); }
    __device__ void clear(__WJ_ORDER) { __is_set = 0; }
};
#ifndef ATOMIC_FLAG_INIT
#define ATOMIC_FLAG_INIT {false}
#endif
}
