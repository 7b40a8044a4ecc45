/* Small parts of the standard library that kernels may use, but that some releases of libcu++ lack.
 * --std-headers adds these parts under both NVRTC and hiprtc.
 *
 * Each "====" line starts a part of the header that it names.
 * server/worker/tools/std_headers_text.c joins the parts into headers. */
// clang-format off

/* ==== version ciso646 iso646.h cstdalign stdalign.h cstdbool stdbool.h stdnoreturn.h ==== */
/* No __cpp_lib_* feature macro is defined, so libraries use their most basic code. */

/* ==== ccomplex complex.h ctgmath tgmath.h ==== */
#include <warmjit/std/complex>

/* ==== stdatomic.h ==== */
#include <warmjit/std/atomic>

/* ==== atomic ==== */
namespace std
{
using atomic_bool = atomic<bool>;
using atomic_int = atomic<int>;
using atomic_uint = atomic<unsigned>;
using atomic_long = atomic<long>;
using atomic_ulong = atomic<unsigned long>;
using atomic_llong = atomic<long long>;
using atomic_ullong = atomic<unsigned long long>;
using atomic_size_t = atomic<size_t>;
}

/* ==== type_traits ==== */
namespace std
{
template <class> struct result_of;
template <class _F, class... _A> struct result_of<_F(_A...)> : invoke_result<_F, _A...> {};
template <class _T> using result_of_t = typename result_of<_T>::type;
#if __cplusplus >= 202002L
__WJ_FN constexpr bool is_constant_evaluated() noexcept
{ return __builtin_is_constant_evaluated(); }
#endif
}

/* ==== iterator ==== */
namespace std
{
template <class _C> __WJ_FN constexpr ptrdiff_t ssize(const _C &__it) { return std::size(__it); }
}

/* ==== new ==== */
#include <warmjit/std/cstddef>
namespace std
{
struct nothrow_t {};
__WJ_CONSTANT nothrow_t nothrow{};
#ifndef __WJ_FORWARDED_new
template <class _T> __WJ_FN constexpr _T *launder(_T *__it) noexcept { return __it; }
#endif
}

/* ==== memory ==== */
#include <warmjit/std/new>
#include <warmjit/std/utility>
namespace std
{
template <class _T> __WJ_FN _T *addressof(_T &__it) noexcept
{ return reinterpret_cast<_T
    *>(&const_cast<char &>(reinterpret_cast<const volatile char &>(__it))); }
template <class _T, class... _A> __WJ_FN _T *construct_at(_T *__at, _A &&...__a)
{ return ::new (static_cast<void *>(__at)) _T(std::forward<_A>(__a)...); }
template <class _T> __WJ_FN void destroy_at(_T *__at) { __at->~_T(); }
template <size_t, class _T> __WJ_FN constexpr _T *assume_aligned(_T *__it) { return __it; }
}

/* ==== ratio ==== */
#include <warmjit/std/numeric>
namespace std
{
template <long long _N, long long _D = 1> struct ratio {
    static constexpr long long num = (_D < 0 ? -_N : _N) / std::gcd(_N, _D);
    static constexpr long long den = (_D < 0 ? -_D : _D) / std::gcd(_N, _D);
    using type = ratio<num, den>;
};
using nano = ratio<1, 1000000000>;
using micro = ratio<1, 1000000>;
using milli = ratio<1, 1000>;
using kilo = ratio<1000>;
using mega = ratio<1000000>;
using giga = ratio<1000000000>;
}

/* ==== numbers ==== */
#include <warmjit/std/cmath>
#if __cplusplus >= 201703L
namespace std::numbers
{
#define __WJ_NUMBER(name, value) \
    template <class _T> inline constexpr _T name##_v = _T(value); \
    inline constexpr double name = value;
__WJ_NUMBER(e, M_E) __WJ_NUMBER(log2e, M_LOG2E) __WJ_NUMBER(log10e, M_LOG10E)
__WJ_NUMBER(ln2, M_LN2)
__WJ_NUMBER(ln10, M_LN10) __WJ_NUMBER(pi, M_PI) __WJ_NUMBER(inv_pi, M_1_PI)
__WJ_NUMBER(sqrt2, M_SQRT2)
__WJ_NUMBER(inv_sqrtpi, M_2_SQRTPI / 2) __WJ_NUMBER(sqrt3, 1.73205080756887729353)
__WJ_NUMBER(inv_sqrt3, 0.57735026918962576451) __WJ_NUMBER(egamma, 0.57721566490153286061)
__WJ_NUMBER(phi, 1.61803398874989484820)
}
#endif

/* ==== compare ==== */
#if __cplusplus >= 202002L
namespace std
{
/* The types that the operator <=> returns. __sign is -1, 0 or 1, or 2 for unordered. */
#define __WJ_AGAINST_ZERO(name, op, opposite) \
    __WJ_FN friend constexpr bool operator op(name __it, decltype(nullptr)) \
    { return __it.__sign != 2 && __it.__sign op 0; } \
    __WJ_FN friend constexpr bool operator opposite(decltype(nullptr), name __it) \
    { return __it op nullptr; }
#define __WJ_ORDERING(name, ...) \
    struct name { \
        signed char __sign; \
        static const name less, equivalent, greater; \
        __VA_ARGS__ \
        __WJ_FN friend constexpr bool operator==(name __a, name __b) \
        { return __a.__sign == __b.__sign; } \
        __WJ_FN friend constexpr bool operator==(name __it, decltype(nullptr)) \
        { return !__it.__sign; } \
        __WJ_AGAINST_ZERO(name, <, >) __WJ_AGAINST_ZERO(name, <=, >=) \
        __WJ_AGAINST_ZERO(name, >, <) __WJ_AGAINST_ZERO(name, >=, <=) \
    }; \
    inline constexpr name name::less{-1}, name::equivalent{0}, name::greater{1};
#define __WJ_WEAKENS(name) __WJ_FN constexpr operator name() const { return {__sign}; }
__WJ_ORDERING(partial_ordering, static const partial_ordering unordered;)
__WJ_ORDERING(weak_ordering, __WJ_WEAKENS(partial_ordering))
__WJ_ORDERING(strong_ordering, static const strong_ordering equal;
__WJ_WEAKENS(partial_ordering) __WJ_WEAKENS(weak_ordering))
inline constexpr partial_ordering partial_ordering::unordered{2};
inline constexpr strong_ordering strong_ordering::equal{0};
}
#endif
