/* The headers of --std-headers that forward to libcu++, the CUDA toolkit's standard library. These
 * parts apply only to NVRTC. A part that finds its header in libcu++ defines __WJ_FORWARDED_name,
 * which turns off warmjit's implementation of that header in own_*.h.
 *
 * Names are brought into std individually. `using namespace cuda::std` would be shorter, but then a
 * program's own `using namespace std` would make sqrt(), move() and tuple_size ambiguous.
 *
 * Each "====" line starts a part of the header that it names.
 * server/worker/tools/std_headers_text.c joins the parts into headers. */

/* ==== __base ==== */
/* __WJ_LIBCU tells how much of libcu++ is usable; 0 means none. From CUDA 12.9 on, libcu++
 * complains about any dialect before C++17. Those releases are recognised by having <memory>. */
#if !__has_include(<cuda/std/version>) || \
    (__cplusplus < 201703L && __has_include(<cuda/std/memory>))
#define __WJ_LIBCU 0
#elif __cplusplus < 201703L || !__has_include(<cuda/std/concepts>)
#define __WJ_LIBCU 1 /* only the C headers */
#elif !__has_include(<cuda/std/numeric>)
#define __WJ_LIBCU 2 /* also the traits and utilities, as in CUDA 12.4 */
#else
#define __WJ_LIBCU 3 /* everything, from CUDA 12.8 on */
#endif
namespace cuda
{
namespace std
{
}
} // namespace cuda
namespace std
{
namespace __cu = ::cuda::std;
}

/* ==== cfloat ==== */
#if __WJ_LIBCU >= 1
#define __WJ_FORWARDED_cfloat
#include <cuda/std/cfloat>
#endif

/* ==== climits ==== */
#if __WJ_LIBCU >= 1
#define __WJ_FORWARDED_climits
#include <cuda/std/climits>
#endif

/* ==== cmath ==== */
#if __WJ_LIBCU == 3 && __has_include(<cuda/std/__cmath/traits.h>)
#define __WJ_FORWARDED_cmath
#include <cuda/std/cmath>
using ::cuda::std::fpclassify, ::cuda::std::isnormal;
#elif __WJ_LIBCU
#include <cuda/std/cmath> /* now, or including it later would redefine the math macros */
#endif

/* ==== cstddef ==== */
#if __WJ_LIBCU >= 1
#define __WJ_FORWARDED_cstddef
#include <cuda/std/cstddef>
using ::cuda::std::max_align_t;
#if __cplusplus >= 201703L
namespace std
{
using __cu::byte, __cu::to_integer;
}
#endif
#endif

/* ==== cstdint ==== */
#if __WJ_LIBCU >= 1
#define __WJ_FORWARDED_cstdint
#include <cuda/std/cstdint>
#ifndef SIZE_MAX
#define SIZE_MAX UINT64_MAX
#endif
#endif

/* ==== algorithm ==== */
#if __WJ_LIBCU >= 3
#define __WJ_FORWARDED_algorithm
#if __has_include(<cuda/std/algorithm>)
#include <cuda/std/algorithm>
#else
#include <cuda/std/__algorithm_>
#endif
#include <warmjit/std/iterator>
namespace std
{
using __cu::adjacent_find, __cu::all_of, __cu::any_of, __cu::binary_search, __cu::clamp, __cu::copy,
    __cu::copy_backward, __cu::copy_if, __cu::copy_n, __cu::count, __cu::count_if, __cu::equal,
    __cu::equal_range, __cu::fill, __cu::fill_n, __cu::find, __cu::find_end, __cu::find_first_of,
    __cu::find_if, __cu::find_if_not, __cu::for_each, __cu::for_each_n, __cu::generate,
    __cu::generate_n, __cu::includes, __cu::is_heap, __cu::is_partitioned, __cu::is_permutation,
    __cu::is_sorted, __cu::is_sorted_until, __cu::iter_swap, __cu::lexicographical_compare,
    __cu::lower_bound, __cu::make_heap, __cu::max, __cu::max_element, __cu::merge, __cu::min,
    __cu::min_element, __cu::minmax, __cu::minmax_element, __cu::mismatch, __cu::move_backward,
    __cu::next_permutation, __cu::none_of, __cu::partial_sort, __cu::partition,
    __cu::partition_point, __cu::pop_heap, __cu::prev_permutation, __cu::push_heap, __cu::remove,
    __cu::remove_if, __cu::replace, __cu::replace_if, __cu::reverse, __cu::reverse_copy,
    __cu::rotate, __cu::search, __cu::set_difference, __cu::set_intersection, __cu::set_union,
    __cu::sort_heap, __cu::swap_ranges, __cu::transform, __cu::unique, __cu::upper_bound;

/* A using-declaration would also bring in a move() that competes with NVRTC's built-in move(). The
 * empty parameter pack makes this overload lose to libcu++'s where a call finds both. */
template <class _In, class _Out, class... _None>
constexpr __device__ _Out move(_In __first, _In __last, _Out __to, _None...)
{
    return __cu::move(__first, __last, __to);
}
} // namespace std
#endif

/* ==== array ==== */
#if __WJ_LIBCU >= 3
#define __WJ_FORWARDED_array
#include <cuda/std/array>
#include <warmjit/std/iterator>
namespace std
{
using __cu::array, __cu::get, __cu::swap, __cu::to_array;
}
#endif

/* ==== atomic ==== */
#if __WJ_LIBCU >= 2
#define __WJ_FORWARDED_atomic
#include <cuda/std/atomic>
#include <warmjit/std/cstdint>
namespace std
{
using __cu::atomic, __cu::atomic_flag, __cu::atomic_ref, __cu::atomic_thread_fence,
    __cu::memory_order, __cu::memory_order_acq_rel, __cu::memory_order_acquire,
    __cu::memory_order_consume, __cu::memory_order_relaxed, __cu::memory_order_release,
    __cu::memory_order_seq_cst;
}
#endif

/* ==== bit ==== */
#if __WJ_LIBCU >= 3
#define __WJ_FORWARDED_bit
#include <cuda/std/bit>
namespace std
{
using __cu::bit_cast, __cu::bit_ceil, __cu::bit_floor, __cu::bit_width, __cu::countl_one,
    __cu::countl_zero, __cu::countr_one, __cu::countr_zero, __cu::endian, __cu::has_single_bit,
    __cu::popcount, __cu::rotl, __cu::rotr;
}
#endif

/* ==== complex ==== */
#if __WJ_LIBCU >= 3
#define __WJ_FORWARDED_complex
#include <cuda/std/complex>
#include <warmjit/std/cmath>
#include <warmjit/std/cstddef>
namespace std
{
using __cu::arg, __cu::complex, __cu::conj, __cu::imag, __cu::norm, __cu::polar, __cu::proj,
    __cu::real;

/* These functions also have overloads for real numbers, which must remain NVRTC's, so only complex
 * arguments are forwarded. Each forwarding template is less specialized than libcu++'s function,
 * which therefore wins where a call finds both. */
template <class> struct __is_complex : __cu::false_type {
};
template <class _T> struct __is_complex<complex<_T>> : __cu::true_type {
};
template <class _A, class _B = _A>
using __if_complex =
    typename __cu::enable_if<__is_complex<_A>::value || __is_complex<_B>::value>::type;
// clang-format off
#define __WJ_COMPLEX(f)                           \
    template <class _Z, class = __if_complex<_Z>> \
    __device__ auto f(const _Z &__z) -> decltype(__cu::f(__z)) { return __cu::f(__z); }
__WJ_COMPLEX(abs) __WJ_COMPLEX(acos) __WJ_COMPLEX(acosh) __WJ_COMPLEX(asin) __WJ_COMPLEX(asinh)
__WJ_COMPLEX(atan) __WJ_COMPLEX(atanh) __WJ_COMPLEX(cos) __WJ_COMPLEX(cosh) __WJ_COMPLEX(exp)
__WJ_COMPLEX(log) __WJ_COMPLEX(log10) __WJ_COMPLEX(sin) __WJ_COMPLEX(sinh) __WJ_COMPLEX(sqrt)
__WJ_COMPLEX(tan) __WJ_COMPLEX(tanh)
template <class _A, class _B, class = __if_complex<_A, _B>>
__device__ auto pow(const _A &__a, const _B &__b) -> decltype(__cu::pow(__a, __b))
{ return __cu::pow(__a, __b); }
// clang-format on
} // namespace std
#endif

/* ==== functional ==== */
#if __WJ_LIBCU >= 2
#define __WJ_FORWARDED_functional
#include <cuda/std/functional>
#include <warmjit/std/utility>
namespace std
{
using __cu::bit_and, __cu::bit_not, __cu::bit_or, __cu::bit_xor, __cu::cref, __cu::divides,
    __cu::equal_to, __cu::greater, __cu::greater_equal, __cu::invoke, __cu::less, __cu::less_equal,
    __cu::logical_and, __cu::logical_not, __cu::logical_or, __cu::mem_fn, __cu::minus,
    __cu::modulus, __cu::multiplies, __cu::negate, __cu::not_equal_to, __cu::plus, __cu::ref,
    __cu::reference_wrapper;
using __cu::not_fn;
} // namespace std
#endif

/* ==== iterator ==== */
#if __WJ_LIBCU >= 2
#define __WJ_FORWARDED_iterator
#include <cuda/std/iterator>
#include <warmjit/std/utility>
namespace std
{
using __cu::advance, __cu::back_insert_iterator, __cu::back_inserter, __cu::begin,
    __cu::bidirectional_iterator_tag, __cu::cbegin, __cu::cend, __cu::contiguous_iterator_tag,
    __cu::crbegin, __cu::crend, __cu::data, __cu::distance, __cu::empty, __cu::end,
    __cu::forward_iterator_tag, __cu::input_iterator_tag, __cu::iterator_traits,
    __cu::make_move_iterator, __cu::make_reverse_iterator, __cu::move_iterator, __cu::next,
    __cu::output_iterator_tag, __cu::prev, __cu::random_access_iterator_tag, __cu::rbegin,
    __cu::rend, __cu::reverse_iterator, __cu::size;
}
#endif

/* ==== limits ==== */
#if __WJ_LIBCU >= 2
#define __WJ_FORWARDED_limits
#include <cuda/std/limits>
#include <warmjit/std/cstddef>
namespace std
{
using __cu::denorm_absent, __cu::denorm_indeterminate, __cu::denorm_present,
    __cu::float_denorm_style;
using __cu::float_round_style, __cu::round_indeterminate, __cu::round_to_nearest,
    __cu::round_toward_infinity, __cu::round_toward_neg_infinity, __cu::round_toward_zero;

/* numeric_limits is a new template, not a using-declaration, because programs specialize it. */
template <class _T> struct numeric_limits : __cu::numeric_limits<_T> {
};
template <class _T> struct numeric_limits<const _T> : numeric_limits<_T> {
};
/* libcu++ has no limits for long double, because a device treats long double as double. */
template <> struct numeric_limits<long double> : numeric_limits<double> {
};
} // namespace std
#endif

/* ==== new ==== */
#if __WJ_LIBCU >= 3
#define __WJ_FORWARDED_new
/* NVRTC has the operators new and delete built in. */
#include <cuda/std/__new_>
#include <warmjit/std/cstddef>
namespace std
{
using __cu::launder;
}
#endif

/* ==== numeric ==== */
#if __WJ_LIBCU >= 3
#define __WJ_FORWARDED_numeric
#include <cuda/std/numeric>
#include <warmjit/std/cstddef>
namespace std
{
using __cu::accumulate, __cu::adjacent_difference, __cu::exclusive_scan, __cu::gcd,
    __cu::inclusive_scan, __cu::inner_product, __cu::iota, __cu::lcm, __cu::midpoint,
    __cu::partial_sum, __cu::reduce, __cu::transform_reduce;
}
#endif

/* ==== tuple ==== */
#if __WJ_LIBCU >= 2
#define __WJ_FORWARDED_tuple
#include <cuda/std/tuple>
#include <warmjit/std/utility>
namespace std
{
using __cu::apply, __cu::make_from_tuple;
using __cu::forward_as_tuple, __cu::get, __cu::ignore, __cu::make_tuple, __cu::swap, __cu::tie,
    __cu::tuple, __cu::tuple_cat;
} // namespace std
#endif

/* ==== type_traits ==== */
#if __WJ_LIBCU >= 2
#define __WJ_FORWARDED_type_traits
#include <cuda/std/type_traits>
#include <warmjit/std/cstddef>
namespace std
{
using __cu::bool_constant, __cu::false_type, __cu::integral_constant, __cu::true_type, __cu::void_t;
// clang-format off
#define __WJ_V(name) using __cu::name, __cu::name##_v;
#define __WJ_T(name) using __cu::name, __cu::name##_t;
__WJ_V(alignment_of) __WJ_V(conjunction) __WJ_V(disjunction) __WJ_V(extent)
__WJ_V(has_virtual_destructor) __WJ_V(is_abstract) __WJ_V(is_arithmetic) __WJ_V(is_array)
__WJ_V(is_assignable) __WJ_V(is_base_of) __WJ_V(is_class) __WJ_V(is_compound) __WJ_V(is_const)
__WJ_V(is_constructible) __WJ_V(is_convertible) __WJ_V(is_copy_assignable)
__WJ_V(is_copy_constructible) __WJ_V(is_default_constructible) __WJ_V(is_destructible)
__WJ_V(is_empty) __WJ_V(is_enum) __WJ_V(is_final) __WJ_V(is_floating_point) __WJ_V(is_function)
__WJ_V(is_fundamental) __WJ_V(is_integral) __WJ_V(is_invocable) __WJ_V(is_invocable_r)
__WJ_V(is_lvalue_reference) __WJ_V(is_member_function_pointer) __WJ_V(is_member_object_pointer)
__WJ_V(is_member_pointer) __WJ_V(is_move_assignable) __WJ_V(is_move_constructible)
__WJ_V(is_nothrow_assignable) __WJ_V(is_nothrow_constructible) __WJ_V(is_nothrow_copy_assignable)
__WJ_V(is_nothrow_copy_constructible) __WJ_V(is_nothrow_default_constructible)
__WJ_V(is_nothrow_destructible) __WJ_V(is_nothrow_move_assignable)
__WJ_V(is_nothrow_move_constructible) __WJ_V(is_null_pointer) __WJ_V(is_object) __WJ_V(is_pod)
__WJ_V(is_pointer) __WJ_V(is_polymorphic) __WJ_V(is_reference) __WJ_V(is_rvalue_reference)
__WJ_V(is_same) __WJ_V(is_scalar) __WJ_V(is_signed) __WJ_V(is_standard_layout) __WJ_V(is_swappable)
__WJ_V(is_trivial) __WJ_V(is_trivially_assignable) __WJ_V(is_trivially_constructible)
__WJ_V(is_trivially_copy_assignable) __WJ_V(is_trivially_copy_constructible)
__WJ_V(is_trivially_copyable) __WJ_V(is_trivially_default_constructible)
__WJ_V(is_trivially_destructible) __WJ_V(is_trivially_move_assignable)
__WJ_V(is_trivially_move_constructible) __WJ_V(is_union) __WJ_V(is_unsigned) __WJ_V(is_void)
__WJ_V(is_volatile) __WJ_V(negation) __WJ_V(rank)
__WJ_T(add_const) __WJ_T(add_cv) __WJ_T(add_lvalue_reference) __WJ_T(add_pointer)
__WJ_T(add_rvalue_reference) __WJ_T(add_volatile) __WJ_T(aligned_storage) __WJ_T(common_type)
__WJ_T(conditional) __WJ_T(decay) __WJ_T(enable_if) __WJ_T(invoke_result) __WJ_T(make_signed)
__WJ_T(make_unsigned) __WJ_T(remove_all_extents) __WJ_T(remove_const) __WJ_T(remove_cv)
__WJ_T(remove_cvref) __WJ_T(remove_extent) __WJ_T(remove_pointer) __WJ_T(remove_reference)
__WJ_T(remove_volatile) __WJ_T(type_identity) __WJ_T(underlying_type)
using __cu::declval;
// clang-format on
} // namespace std
#endif

/* ==== utility ==== */
#if __WJ_LIBCU >= 2
#define __WJ_FORWARDED_utility
#include <cuda/std/utility>
#include <warmjit/std/type_traits>
namespace std
{
using __cu::as_const, __cu::exchange, __cu::get, __cu::index_sequence, __cu::index_sequence_for,
    __cu::integer_sequence, __cu::make_index_sequence, __cu::make_integer_sequence, __cu::make_pair,
    __cu::move_if_noexcept, __cu::pair, __cu::piecewise_construct, __cu::piecewise_construct_t,
    __cu::swap, __cu::tuple_element_t;
#if !__NV_BUILTIN_MOVE_FORWARD
using __cu::forward, __cu::move;
#endif
/* libcu++ declares tuple_element and tuple_size in std itself, for structured bindings. */
using __cu::tuple_size_v;
} // namespace std
#endif
