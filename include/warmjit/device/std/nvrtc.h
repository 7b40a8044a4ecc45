/* The parts of --std-headers that apply only to NVRTC.
 *
 * Each "====" line starts a part of the header that it names.
 * server/worker/tools/std_headers_text.c joins the parts into headers. */

/* ==== __base ==== */
#define __WJ_FN __host__ __device__
#define __WJ_CONSTANT static __device__ constexpr
#define __WJ_WORD long long /* the type that libcu++ uses for intptr_t */

/* ==== cassert ==== */
#define __WJ_ASSERT_FAIL(text) __assertfail(text, __FILE__, __LINE__, __PRETTY_FUNCTION__, 1)

/* ==== cerrno ==== */
/* A workaround for Eigen, which includes <cerrno>. Eigen asks the processor for its cache sizes in
 * the constructor of a static variable. NVRTC rejects that constructor even if the variable is
 * unused, so this macro substitutes a constructor with fixed sizes. The include guard is cancelled
 * because <cerrno> may also have been included before Eigen. */
#undef __WJ_STD_cerrno
#ifdef EIGEN_WORLD_VERSION
#define CacheSizes()                                                     \
    constexpr CacheSizes() : m_l1(1 << 14), m_l2(1 << 19), m_l3(1 << 19) \
    {                                                                    \
    }                                                                    \
    CacheSizes(int)
#endif

/* ==== cmath ==== */
#include <warmjit/std/type_traits>
/* NVRTC's math functions have overloads only for float and double. The templates below accept any
 * other arithmetic types, or a mix of types, and compute in double. */
template <class _A, class _B = _A, class _C = _A>
using __wj_if_mixed =
    typename ::std::enable_if<::std::is_arithmetic<_A>::value && ::std::is_arithmetic<_B>::value
                                  && ::std::is_arithmetic<_C>::value &&
                              !(::std::is_floating_point<_A>::value &&
                                ::std::is_same<_A, _B>::value &&
                                ::std::is_same<_A, _C>::value)>::type;
// clang-format off
#define __WJ_UNARY(f)                              \
    template <class _A, class = __wj_if_mixed<_A>> \
    __device__ auto f(_A __a) -> decltype(f(0.0)) { return f(double(__a)); }
#define __WJ_BINARY(f)                                           \
    template <class _A, class _B, class = __wj_if_mixed<_A, _B>> \
    __device__ double f(_A __a, _B __b) { return f(double(__a), double(__b)); }
__WJ_UNARY(acos) __WJ_UNARY(acosh) __WJ_UNARY(asin) __WJ_UNARY(asinh) __WJ_UNARY(atan)
__WJ_UNARY(atanh) __WJ_UNARY(cbrt) __WJ_UNARY(ceil) __WJ_UNARY(cos) __WJ_UNARY(cosh) __WJ_UNARY(erf)
__WJ_UNARY(erfc) __WJ_UNARY(exp) __WJ_UNARY(exp2) __WJ_UNARY(expm1) __WJ_UNARY(fabs)
__WJ_UNARY(floor) __WJ_UNARY(ilogb) __WJ_UNARY(isfinite) __WJ_UNARY(isinf) __WJ_UNARY(isnan)
__WJ_UNARY(lgamma) __WJ_UNARY(llrint) __WJ_UNARY(llround) __WJ_UNARY(log) __WJ_UNARY(log10)
__WJ_UNARY(log1p) __WJ_UNARY(log2) __WJ_UNARY(logb) __WJ_UNARY(lrint) __WJ_UNARY(lround)
__WJ_UNARY(nearbyint) __WJ_UNARY(rint) __WJ_UNARY(round) __WJ_UNARY(signbit) __WJ_UNARY(sin)
__WJ_UNARY(sinh) __WJ_UNARY(sqrt) __WJ_UNARY(tan) __WJ_UNARY(tanh) __WJ_UNARY(tgamma)
__WJ_UNARY(trunc)
__WJ_BINARY(atan2) __WJ_BINARY(copysign) __WJ_BINARY(fdim) __WJ_BINARY(fmax) __WJ_BINARY(fmin)
__WJ_BINARY(fmod) __WJ_BINARY(hypot) __WJ_BINARY(nextafter) __WJ_BINARY(pow) __WJ_BINARY(remainder)
template <class _A, class _B, class _C, class = __wj_if_mixed<_A, _B, _C>>
__device__ double fma(_A __a, _B __b, _C __c) { return fma(double(__a), double(__b), double(__c)); }
// clang-format on

/* ==== cstddef ==== */
/* libcu++'s offsetof is not a constant expression. */
#undef offsetof
#define offsetof(type, member) static_cast<size_t>(__INTADDR__(&static_cast<type *>(0)->member))

/* ==== cstdlib ==== */
inline __device__ void abort()
{
    __trap();
}

/* ==== initializer_list ==== */
#if __WJ_LIBCU >= 2
#include <cuda/std/initializer_list> /* in case an option has turned off NVRTC's built-in class */
#endif

/* ==== iosfwd ==== */
/* Functions that use strings and streams are often marked __host__ only, as in <thrust/complex.h>,
 * and NVRTC refuses even to parse such functions. With the mark defined away, -default-device makes
 * NVRTC accept them. */
#undef __host__
#define __host__

/* ==== thrust/detail/config.h ==== */
/* Every Thrust header includes config.h first. Some Thrust releases use the two headers below
 * without including them. */
#include <warmjit/std/cstdint>
#include <warmjit/std/iosfwd>
/* Before CUDA 12.9, NVRTC cannot resolve a friend declaration in Thrust's inline namespace, so that
 * namespace is turned off. */
#if !__has_include(<cuda/std/memory>) && !defined(THRUST_DISABLE_ABI_NAMESPACE)
#define THRUST_DISABLE_ABI_NAMESPACE
#define THRUST_IGNORE_ABI_NAMESPACE_ERROR
#endif
#include_next <thrust/detail/config.h>
