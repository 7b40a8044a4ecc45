/* <type_traits> for hiprtc, on clang's built-in traits. server/worker/tools/std_headers_text.c says
 * how this file is cut up. */

/* ==== type_traits ==== */
#include <warmjit/std/cstddef>
// clang-format off
namespace std
{
#define __WJ_V(name) template <class... _T> constexpr auto name##_v = name<_T...>::value;
#define __WJ_TEST(name, ...) \
    template <class _T> struct name : bool_constant<(__VA_ARGS__)> {}; \
    template <class _T> constexpr bool name##_v = name<_T>::value;
#define __WJ_BUILTIN(name) __WJ_TEST(name, __##name(_T))
#define __WJ_TYPE(name, ...) \
    template <class _T> struct name { using type = __VA_ARGS__; }; \
    template <class _T> using name##_t = typename name<_T>::type;

/* Before ROCm 7, hiprtc has a few traits of its own in std, which overlook const and volatile. */
#if HIP_VERSION_MAJOR < 7
#define __WJ_QUALIFIED(name) \
    template <class _T> struct name<const _T> : name<_T> {}; \
    template <class _T> struct name<volatile _T> : name<_T> {}; \
    template <class _T> struct name<const volatile _T> : name<_T> {}; \
    template <> struct name<char16_t> : bool_constant<__##name(char16_t)> {}; \
    template <> struct name<char32_t> : bool_constant<__##name(char32_t)> {}; \
    __WJ_V(name)
__WJ_QUALIFIED(is_arithmetic) __WJ_QUALIFIED(is_floating_point) __WJ_QUALIFIED(is_integral)
__WJ_V(is_scalar) __WJ_V(is_signed)
#else
template <class _T, _T _V> struct integral_constant {
    using value_type = _T;
    using type = integral_constant;
    static constexpr _T value = _V;
    constexpr operator _T() const noexcept { return _V; }
    constexpr _T operator()() const noexcept { return _V; }
};
template <bool _B> using bool_constant = integral_constant<bool, _B>;
using true_type = bool_constant<true>;
using false_type = bool_constant<false>;
template <bool, class _T = void> struct enable_if {};
template <class _T> struct enable_if<true, _T> { using type = _T; };
template <class _T, class _U> struct is_same : bool_constant<__is_same(_T, _U)> {};
template <class _T, class _U> struct is_convertible : bool_constant<__is_convertible(_T, _U)> {};
__WJ_BUILTIN(is_arithmetic) __WJ_BUILTIN(is_floating_point) __WJ_BUILTIN(is_integral)
__WJ_BUILTIN(is_scalar) __WJ_BUILTIN(is_signed)
#endif

template <class...> using void_t = void;
template <bool _B, class _T = void> using enable_if_t = typename enable_if<_B, _T>::type;
template <bool, class _T, class _F> struct conditional { using type = _T; };
template <class _T, class _F> struct conditional<false, _T, _F> { using type = _F; };
template <bool _B, class _T, class _F> using conditional_t = typename conditional<_B, _T, _F>::type;

__WJ_TYPE(add_const, const _T) __WJ_TYPE(add_volatile, volatile _T)
__WJ_TYPE(add_cv, const volatile _T) __WJ_TYPE(add_pointer, __add_pointer(_T))
__WJ_TYPE(add_lvalue_reference, __add_lvalue_reference(_T))
__WJ_TYPE(add_rvalue_reference, __add_rvalue_reference(_T))
__WJ_TYPE(remove_const, __remove_const(_T)) __WJ_TYPE(remove_volatile, __remove_volatile(_T))
__WJ_TYPE(remove_cv, __remove_cv(_T)) __WJ_TYPE(remove_cvref, __remove_cvref(_T))
__WJ_TYPE(remove_pointer, __remove_pointer(_T))
__WJ_TYPE(remove_reference, __remove_reference_t(_T))
__WJ_TYPE(remove_extent, __remove_extent(_T))
__WJ_TYPE(remove_all_extents, __remove_all_extents(_T))
__WJ_TYPE(make_signed, __make_signed(_T)) __WJ_TYPE(make_unsigned, __make_unsigned(_T))
__WJ_TYPE(decay, __decay(_T)) __WJ_TYPE(underlying_type, __underlying_type(_T))
__WJ_TYPE(type_identity, _T)
template <class _T> __attribute__((host, device)) add_rvalue_reference_t<_T> declval() noexcept;

__WJ_BUILTIN(has_virtual_destructor) __WJ_BUILTIN(is_abstract) __WJ_BUILTIN(is_array)
__WJ_BUILTIN(is_class) __WJ_BUILTIN(is_compound) __WJ_BUILTIN(is_const)
__WJ_BUILTIN(is_destructible) __WJ_BUILTIN(is_empty) __WJ_BUILTIN(is_enum) __WJ_BUILTIN(is_final)
__WJ_BUILTIN(is_function) __WJ_BUILTIN(is_fundamental) __WJ_BUILTIN(is_lvalue_reference)
__WJ_BUILTIN(is_member_function_pointer) __WJ_BUILTIN(is_member_object_pointer)
__WJ_BUILTIN(is_member_pointer) __WJ_BUILTIN(is_nothrow_destructible) __WJ_BUILTIN(is_object)
__WJ_BUILTIN(is_pod) __WJ_BUILTIN(is_pointer) __WJ_BUILTIN(is_polymorphic)
__WJ_BUILTIN(is_reference) __WJ_BUILTIN(is_rvalue_reference) __WJ_BUILTIN(is_standard_layout)
__WJ_BUILTIN(is_trivial) __WJ_BUILTIN(is_trivially_copyable) __WJ_BUILTIN(is_trivially_destructible)
__WJ_BUILTIN(is_union) __WJ_BUILTIN(is_unsigned) __WJ_BUILTIN(is_void) __WJ_BUILTIN(is_volatile)
__WJ_TEST(is_null_pointer, __is_same(remove_cv_t<_T>, nullptr_t))
__WJ_TEST(negation, !_T::value)

#define __WJ_MAKING(is) \
    template <class _T, class... _A> \
    struct is##_constructible : bool_constant<__##is##_constructible(_T, _A...)> {}; \
    template <class _T, class _U> \
    struct is##_assignable : bool_constant<__##is##_assignable(_T, _U)> {}; \
    __WJ_V(is##_constructible) __WJ_V(is##_assignable) \
    __WJ_TEST(is##_default_constructible, __##is##_constructible(_T)) \
    __WJ_TEST(is##_copy_constructible, \
              __##is##_constructible(_T, add_lvalue_reference_t<const _T>)) \
    __WJ_TEST(is##_move_constructible, __##is##_constructible(_T, add_rvalue_reference_t<_T>)) \
    __WJ_TEST(is##_copy_assignable, \
              __##is##_assignable(add_lvalue_reference_t<_T>, add_lvalue_reference_t<const _T>)) \
    __WJ_TEST(is##_move_assignable, \
              __##is##_assignable(add_lvalue_reference_t<_T>, add_rvalue_reference_t<_T>))
__WJ_MAKING(is) __WJ_MAKING(is_nothrow) __WJ_MAKING(is_trivially)

template <class _B, class _D> struct is_base_of : bool_constant<__is_base_of(_B, _D)> {};
template <class _T> struct alignment_of : integral_constant<size_t, alignof(_T)> {};
template <class _T> struct rank : integral_constant<size_t, __array_rank(_T)> {};
template <class _T, unsigned _I = 0>
struct extent : integral_constant<size_t, __array_extent(_T, _I)> {};
template <class _T, unsigned _I = 0> constexpr size_t extent_v = extent<_T, _I>::value;

template <class...> struct conjunction : true_type {};
template <class _T> struct conjunction<_T> : _T {};
template <class _T, class... _Rest>
struct conjunction<_T, _Rest...> : conditional_t<bool(_T::value), conjunction<_Rest...>, _T> {};
template <class...> struct disjunction : false_type {};
template <class _T> struct disjunction<_T> : _T {};
template <class _T, class... _Rest>
struct disjunction<_T, _Rest...> : conditional_t<bool(_T::value), _T, disjunction<_Rest...>> {};
__WJ_V(alignment_of) __WJ_V(conjunction) __WJ_V(disjunction) __WJ_V(is_base_of)
__WJ_V(is_convertible) __WJ_V(is_same) __WJ_V(rank)

/* The first parameter is void where the types have one in common, and there is no `type` if not. */
template <class _T, class _U>
using __either = decay_t<decltype(true ? declval<_T>() : declval<_U>())>;
template <class, class...> struct __common {};
template <class _T> struct __common<void, _T> { using type = decay_t<_T>; };
template <class _T, class _U, class... _Rest>
struct __common<void_t<__either<_T, _U>>, _T, _U, _Rest...>
    : __common<void, __either<_T, _U>, _Rest...> {};
template <class... _T> struct common_type : __common<void, _T...> {};
template <class... _T> using common_type_t = typename common_type<_T...>::type;
}
// clang-format on
