/* <type_traits> for hiprtc, on clang's built-in traits. server/worker/tools/std_headers.c says how
 * this file is cut up. */

/* ==== type_traits ==== */
#include <warmjit/std/cstddef>
// clang-format off
namespace std
{
#define __WJ_V(name) template <class... T> constexpr auto name##_v = name<T...>::value;
#define __WJ_TEST(name, ...) \
    template <class T> struct name : bool_constant<(__VA_ARGS__)> {}; \
    template <class T> constexpr bool name##_v = name<T>::value;
#define __WJ_BUILTIN(name) __WJ_TEST(name, __##name(T))
#define __WJ_TYPE(name, ...) \
    template <class T> struct name { using type = __VA_ARGS__; }; \
    template <class T> using name##_t = typename name<T>::type;

/* Before ROCm 7, hiprtc has a few traits of its own in std, which overlook const and volatile. */
#if HIP_VERSION_MAJOR < 7
#define __WJ_QUALIFIED(name) \
    template <class T> struct name<const T> : name<T> {}; \
    template <class T> struct name<volatile T> : name<T> {}; \
    template <class T> struct name<const volatile T> : name<T> {}; \
    template <> struct name<char16_t> : bool_constant<__##name(char16_t)> {}; \
    template <> struct name<char32_t> : bool_constant<__##name(char32_t)> {}; \
    __WJ_V(name)
__WJ_QUALIFIED(is_arithmetic) __WJ_QUALIFIED(is_floating_point) __WJ_QUALIFIED(is_integral)
__WJ_V(is_scalar) __WJ_V(is_signed)
#else
template <class T, T V> struct integral_constant {
    using value_type = T;
    using type = integral_constant;
    static constexpr T value = V;
    constexpr operator T() const noexcept { return V; }
    constexpr T operator()() const noexcept { return V; }
};
template <bool B> using bool_constant = integral_constant<bool, B>;
using true_type = bool_constant<true>;
using false_type = bool_constant<false>;
template <bool, class T = void> struct enable_if {};
template <class T> struct enable_if<true, T> { using type = T; };
template <class T, class U> struct is_same : bool_constant<__is_same(T, U)> {};
template <class T, class U> struct is_convertible : bool_constant<__is_convertible(T, U)> {};
__WJ_BUILTIN(is_arithmetic) __WJ_BUILTIN(is_floating_point) __WJ_BUILTIN(is_integral)
__WJ_BUILTIN(is_scalar) __WJ_BUILTIN(is_signed)
#endif

template <class...> using void_t = void;
template <bool B, class T = void> using enable_if_t = typename enable_if<B, T>::type;
template <bool, class T, class F> struct conditional { using type = T; };
template <class T, class F> struct conditional<false, T, F> { using type = F; };
template <bool B, class T, class F> using conditional_t = typename conditional<B, T, F>::type;

__WJ_TYPE(add_const, const T) __WJ_TYPE(add_volatile, volatile T)
__WJ_TYPE(add_cv, const volatile T) __WJ_TYPE(add_pointer, __add_pointer(T))
__WJ_TYPE(add_lvalue_reference, __add_lvalue_reference(T))
__WJ_TYPE(add_rvalue_reference, __add_rvalue_reference(T))
__WJ_TYPE(remove_const, __remove_const(T)) __WJ_TYPE(remove_volatile, __remove_volatile(T))
__WJ_TYPE(remove_cv, __remove_cv(T)) __WJ_TYPE(remove_cvref, __remove_cvref(T))
__WJ_TYPE(remove_pointer, __remove_pointer(T)) __WJ_TYPE(remove_reference, __remove_reference_t(T))
__WJ_TYPE(remove_extent, __remove_extent(T)) __WJ_TYPE(remove_all_extents, __remove_all_extents(T))
__WJ_TYPE(make_signed, __make_signed(T)) __WJ_TYPE(make_unsigned, __make_unsigned(T))
__WJ_TYPE(decay, __decay(T)) __WJ_TYPE(underlying_type, __underlying_type(T))
__WJ_TYPE(type_identity, T)
template <class T> __attribute__((host, device)) add_rvalue_reference_t<T> declval() noexcept;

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
__WJ_TEST(is_null_pointer, __is_same(remove_cv_t<T>, nullptr_t))
__WJ_TEST(negation, !T::value)

#define __WJ_MAKING(is) \
    template <class T, class... A> \
    struct is##_constructible : bool_constant<__##is##_constructible(T, A...)> {}; \
    template <class T, class U> \
    struct is##_assignable : bool_constant<__##is##_assignable(T, U)> {}; \
    __WJ_V(is##_constructible) __WJ_V(is##_assignable) \
    __WJ_TEST(is##_default_constructible, __##is##_constructible(T)) \
    __WJ_TEST(is##_copy_constructible, __##is##_constructible(T, add_lvalue_reference_t<const T>)) \
    __WJ_TEST(is##_move_constructible, __##is##_constructible(T, add_rvalue_reference_t<T>)) \
    __WJ_TEST(is##_copy_assignable, \
              __##is##_assignable(add_lvalue_reference_t<T>, add_lvalue_reference_t<const T>)) \
    __WJ_TEST(is##_move_assignable, \
              __##is##_assignable(add_lvalue_reference_t<T>, add_rvalue_reference_t<T>))
__WJ_MAKING(is) __WJ_MAKING(is_nothrow) __WJ_MAKING(is_trivially)

template <class B, class D> struct is_base_of : bool_constant<__is_base_of(B, D)> {};
template <class T> struct alignment_of : integral_constant<size_t, alignof(T)> {};
template <class T> struct rank : integral_constant<size_t, __array_rank(T)> {};
template <class T, unsigned I = 0> struct extent : integral_constant<size_t, __array_extent(T, I)> {};
template <class T, unsigned I = 0> constexpr size_t extent_v = extent<T, I>::value;

template <class...> struct conjunction : true_type {};
template <class T> struct conjunction<T> : T {};
template <class T, class... Rest>
struct conjunction<T, Rest...> : conditional_t<bool(T::value), conjunction<Rest...>, T> {};
template <class...> struct disjunction : false_type {};
template <class T> struct disjunction<T> : T {};
template <class T, class... Rest>
struct disjunction<T, Rest...> : conditional_t<bool(T::value), T, disjunction<Rest...>> {};
__WJ_V(alignment_of) __WJ_V(conjunction) __WJ_V(disjunction) __WJ_V(is_base_of)
__WJ_V(is_convertible) __WJ_V(is_same) __WJ_V(rank)

/* The first parameter is void where the types have one in common, and there is no `type` if not. */
template <class T, class U> using __either = decay_t<decltype(true ? declval<T>() : declval<U>())>;
template <class, class...> struct __common {};
template <class T> struct __common<void, T> { using type = decay_t<T>; };
template <class T, class U, class... Rest>
struct __common<void_t<__either<T, U>>, T, U, Rest...> : __common<void, __either<T, U>, Rest...> {};
template <class... T> struct common_type : __common<void, T...> {};
template <class... T> using common_type_t = typename common_type<T...>::type;
}
// clang-format on
