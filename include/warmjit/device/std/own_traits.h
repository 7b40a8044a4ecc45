/* warmjit's implementation of <type_traits> and <concepts>, in C++11 except where an #if asks for a
 * later dialect. --std-headers uses these parts where there is no libcu++ header to forward to (see
 * libcu.h).
 *
 * Each "====" line starts a part of the header that it names.
 * server/worker/tools/std_headers_text.c joins the parts into headers. */
// clang-format off

/* ==== type_traits ==== */
#include <warmjit/std/cstddef>
namespace std
{
#if __cplusplus >= 201402L
#define __WJ_V(name) template <class... _T> constexpr auto name##_v = name<_T...>::value;
#else
#define __WJ_V(name)
#endif
#define __WJ_TEST(name, ...) \
    template <class _T> struct name : bool_constant<(__VA_ARGS__)> {}; __WJ_V(name)
#define __WJ_BUILTIN(name) __WJ_TEST(name, __##name(_T))
#define __WJ_TYPE(name, ...) \
    template <class _T> struct name { using type = __VA_ARGS__; }; \
    template <class _T> using name##_t = typename name<_T>::type;
/* Specializations of the trait `name` for types that match `form`, such as `const _T`. __WJ_IS
 * makes the trait true, and __WJ_REMOVE makes the trait yield the bare _T. */
#define __WJ_IS(name, form) template <class _T> struct name<form> : true_type {};
#define __WJ_REMOVE(name, form) template <class _T> struct name<form> { using type = _T; };

/* Before ROCm 7, hiprtc itself defines a few traits in std, which must not be defined again. */
#define __WJ_HAS_SOME_TRAITS (HIP_VERSION_MAJOR && HIP_VERSION_MAJOR < 7)
#if !__WJ_HAS_SOME_TRAITS
template <class _T, _T _V> struct integral_constant {
    using value_type = _T;
    using type = integral_constant;
    static constexpr _T value = _V;
    __WJ_FN constexpr operator _T() const noexcept { return _V; }
    __WJ_FN constexpr _T operator()() const noexcept { return _V; }
};
template <bool _B> using bool_constant = integral_constant<bool, _B>;
using true_type = bool_constant<true>;
using false_type = bool_constant<false>;
template <bool, class _T = void> struct enable_if {};
template <class _T> struct enable_if<true, _T> { using type = _T; };
template <class, class> struct is_same : false_type {};
template <class _T> struct is_same<_T, _T> : true_type {};
template <class _T, class _U> struct is_convertible : bool_constant<__is_convertible_to(_T, _U)> {};
#endif

template <class...> struct __void { using type = void; };
template <class... _T> using void_t = typename __void<_T...>::type;
template <bool _B, class _T = void> using enable_if_t = typename enable_if<_B, _T>::type;
template <bool, class _T, class _F> struct conditional { using type = _T; };
template <class _T, class _F> struct conditional<false, _T, _F> { using type = _F; };
template <bool _B, class _T, class _F> using conditional_t = typename conditional<_B, _T, _F>::type;

template <class...> struct conjunction : true_type {};
template <class _T> struct conjunction<_T> : _T {};
template <class _T, class... _Rest>
struct conjunction<_T, _Rest...> : conditional_t<bool(_T::value), conjunction<_Rest...>, _T> {};
template <class...> struct disjunction : false_type {};
template <class _T> struct disjunction<_T> : _T {};
template <class _T, class... _Rest>
struct disjunction<_T, _Rest...> : conditional_t<bool(_T::value), _T, disjunction<_Rest...>> {};
__WJ_TEST(negation, !_T::value)

/* ---- Taking types apart. ---- */

__WJ_TYPE(type_identity, _T)
__WJ_TYPE(remove_const, _T) __WJ_REMOVE(remove_const, const _T)
__WJ_TYPE(remove_volatile, _T) __WJ_REMOVE(remove_volatile, volatile _T)
__WJ_TYPE(remove_cv, remove_const_t<remove_volatile_t<_T>>)
__WJ_TYPE(remove_reference, _T) __WJ_REMOVE(remove_reference, _T &)
__WJ_REMOVE(remove_reference, _T &&)
__WJ_TYPE(remove_cvref, remove_cv_t<remove_reference_t<_T>>)
__WJ_TYPE(remove_pointer, _T) __WJ_REMOVE(remove_pointer, _T *)
__WJ_REMOVE(remove_pointer, _T *const)
__WJ_REMOVE(remove_pointer, _T *volatile) __WJ_REMOVE(remove_pointer, _T *const volatile)
__WJ_TYPE(remove_extent, _T) __WJ_REMOVE(remove_extent, _T[])
template <class _T, size_t _N> struct remove_extent<_T[_N]> { using type = _T; };
__WJ_TYPE(remove_all_extents, _T)
template <class _T> struct remove_all_extents<_T[]> : remove_all_extents<_T> {};
template <class _T, size_t _N> struct remove_all_extents<_T[_N]> : remove_all_extents<_T> {};

template <class _T, class = void> struct __referred { using __left = _T; using __right = _T; };
template <class _T>
struct __referred<_T, void_t<_T &>> { using __left = _T &; using __right = _T &&; };
__WJ_TYPE(add_lvalue_reference, typename __referred<_T>::__left)
__WJ_TYPE(add_rvalue_reference, typename __referred<_T>::__right)
__WJ_TYPE(add_const, const _T) __WJ_TYPE(add_volatile, volatile _T)
__WJ_TYPE(add_cv, const volatile _T) __WJ_TYPE(add_pointer, remove_reference_t<_T> *)
template <class _T> __WJ_FN add_rvalue_reference_t<_T> declval() noexcept;

/* ---- Kinds of type. ---- */

template <class _T, class... _U> using __is_among = disjunction<is_same<remove_cv_t<_T>, _U>...>;
#if __WJ_HAS_SOME_TRAITS
/* hiprtc's traits miss const and volatile types, char16_t and char32_t, so add those cases. */
#define __WJ_QUALIFIED(name) \
    template <class _T> struct name<const _T> : name<_T> {}; \
    template <class _T> struct name<volatile _T> : name<_T> {}; \
    template <class _T> struct name<const volatile _T> : name<_T> {}; \
    template <> struct name<char16_t> : bool_constant<__##name(char16_t)> {}; \
    template <> struct name<char32_t> : bool_constant<__##name(char32_t)> {}; \
    __WJ_V(name)
__WJ_QUALIFIED(is_arithmetic) __WJ_QUALIFIED(is_floating_point) __WJ_QUALIFIED(is_integral)
#else
__WJ_TEST(is_floating_point, __is_among<_T, float, double, long double>::value)
__WJ_TEST(is_integral, __is_among<_T, int, unsigned, long, unsigned long, long long,
    unsigned long long,
    bool, char, signed char, unsigned char, short, unsigned short, wchar_t, char16_t,
        char32_t>::value)
__WJ_TEST(is_arithmetic, is_integral<_T>::value || is_floating_point<_T>::value)
template <class _T, bool = is_arithmetic<_T>::value> struct is_signed : false_type {};
template <class _T> struct is_signed<_T, true> : bool_constant<(_T(0) > _T(-1))> {};
#endif
__WJ_TEST(is_unsigned, is_integral<_T>::value && !is_signed<_T>::value)
__WJ_TEST(is_void, __is_among<_T, void>::value)
__WJ_TEST(is_null_pointer, __is_among<_T, nullptr_t>::value)
__WJ_TEST(is_const, false) __WJ_IS(is_const, const _T)
__WJ_TEST(is_volatile, false) __WJ_IS(is_volatile, volatile _T)
__WJ_TEST(is_lvalue_reference, false) __WJ_IS(is_lvalue_reference, _T &)
__WJ_TEST(is_rvalue_reference, false) __WJ_IS(is_rvalue_reference, _T &&)
__WJ_TEST(is_reference, !is_same<_T, remove_reference_t<_T>>::value)
__WJ_TEST(is_pointer, !is_same<_T, remove_pointer_t<_T>>::value)
__WJ_TEST(is_array, !is_same<_T, remove_extent_t<_T>>::value)
__WJ_TEST(is_function, !is_const<const _T>::value && !is_reference<_T>::value)
__WJ_TEST(is_object, is_const<const _T>::value && !is_void<_T>::value)
__WJ_TEST(is_fundamental, is_arithmetic<_T>::value || __is_among<_T, void, nullptr_t>::value)
__WJ_TEST(is_compound, !is_fundamental<_T>::value)
template <class> struct __member : false_type { using __kind = void; };
template <class _T, class _C> struct __member<_T _C::*> : true_type { using __kind = _T; };
__WJ_TEST(is_member_pointer, __member<remove_cv_t<_T>>::value)
__WJ_TEST(is_member_function_pointer,
    is_function<typename __member<remove_cv_t<_T>>::__kind>::value)
__WJ_TEST(is_member_object_pointer, is_object<typename __member<remove_cv_t<_T>>::__kind>::value)
#if __WJ_HAS_SOME_TRAITS
__WJ_V(is_scalar)
#else
__WJ_TEST(is_scalar, is_object<_T>::value && !is_array<_T>::value && !__is_class(_T) &&
    !__is_union(_T))
#endif

__WJ_BUILTIN(has_virtual_destructor) __WJ_BUILTIN(is_abstract) __WJ_BUILTIN(is_class)
__WJ_BUILTIN(is_destructible) __WJ_BUILTIN(is_empty) __WJ_BUILTIN(is_enum) __WJ_BUILTIN(is_final)
__WJ_BUILTIN(is_nothrow_destructible) __WJ_BUILTIN(is_pod) __WJ_BUILTIN(is_polymorphic)
__WJ_BUILTIN(is_standard_layout) __WJ_BUILTIN(is_trivial) __WJ_BUILTIN(is_trivially_copyable)
__WJ_BUILTIN(is_trivially_destructible) __WJ_BUILTIN(is_union)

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
__WJ_TEST(is_swappable, is_move_constructible<remove_all_extents_t<_T>>::value &&
                        is_move_assignable<remove_all_extents_t<_T>>::value)

template <class _B, class _D> struct is_base_of : bool_constant<__is_base_of(_B, _D)> {};
template <class _T> struct alignment_of : integral_constant<size_t, alignof(_T)> {};
template <class _T, bool = is_array<_T>::value> struct rank : integral_constant<size_t, 0> {};
template <class _T>
struct rank<_T, true> : integral_constant<size_t, rank<remove_extent_t<_T>>::value + 1> {};
template <class _T, unsigned _I = 0> struct extent : extent<remove_extent_t<_T>, _I - 1> {};
template <class _T> struct extent<_T, 0> : integral_constant<size_t, 0> {};
template <class _T, size_t _N> struct extent<_T[_N], 0> : integral_constant<size_t, _N> {};
#if __cplusplus >= 201402L
template <class _T, unsigned _I = 0> constexpr size_t extent_v = extent<_T, _I>::value;
#endif
__WJ_V(alignment_of) __WJ_V(conjunction) __WJ_V(disjunction) __WJ_V(is_base_of)
__WJ_V(is_convertible) __WJ_V(is_same) __WJ_V(is_signed) __WJ_V(rank)

/* ---- Making types. ---- */

template <class _T, class _U = remove_reference_t<_T>>
using __decayed = typename conditional_t<is_function<_U>::value, add_pointer<_U>,
    conditional_t<is_array<_U>::value, add_pointer<remove_extent_t<_U>>, remove_cv<_U>>>::type;
__WJ_TYPE(decay, __decayed<_T>)

template <class _T, bool = __is_enum(_T)> struct underlying_type {};
template <class _T> struct underlying_type<_T, true> { using type = __underlying_type(_T); };
template <class _T> using underlying_type_t = typename underlying_type<_T>::type;

/* Picks, from the five integer types given, the type with the size of _T, and keeps _T's const.
 * long and long long have the same size, so long long is recognised by its type. */
template <class _T, class _Char, class _Short, class _Int, class _Long, class _Longer,
          class _U = conditional_t<sizeof(_T) == 1, _Char, conditional_t<sizeof(_T) == 2, _Short,
              conditional_t<sizeof(_T) == 4, _Int,
              conditional_t<__is_among<_T, long long, unsigned long long>::value, _Longer,
                  _Long>>>>>
using __as_wide = conditional_t<is_const<_T>::value, const _U, _U>;
__WJ_TYPE(make_signed, __as_wide<_T, signed char, short, int, long, long long>)
__WJ_TYPE(make_unsigned,
          __as_wide<_T, unsigned char, unsigned short, unsigned, unsigned long, unsigned long long>)

template <size_t _N, size_t _A = 16> struct aligned_storage {
    struct type { alignas(_A) unsigned char __bytes[_N]; };
};
template <size_t _N, size_t _A = 16>
using aligned_storage_t = typename aligned_storage<_N, _A>::type;

/* common_type. The first parameter of __common is for SFINAE: a specialization matches only if the
 * types have a common type, and otherwise there is no member `type`. */
template <class _T, class _U>
using __either = decay_t<decltype(true ? std::declval<_T>() : std::declval<_U>())>;
template <class, class...> struct __common {};
template <class _T> struct __common<void, _T> { using type = decay_t<_T>; };
template <class _T, class _U, class... _Rest>
struct __common<void_t<__either<_T, _U>>, _T, _U, _Rest...>
    : __common<void, __either<_T, _U>, _Rest...> {};
template <class... _T> struct common_type : __common<void, _T...> {};
template <class... _T> using common_type_t = typename common_type<_T...>::type;

/* ---- Calls. ---- */

#define __WJ_RETURNS(...) -> decltype(__VA_ARGS__) { return __VA_ARGS__; }
template <class _C, class _T, class = enable_if_t<is_base_of<_C, decay_t<_T>>::value>>
__WJ_FN constexpr _T &&__object(_T &&__it) { return static_cast<_T &&>(__it); }
template <class _C, class _T> __WJ_FN constexpr _T &__object(_T *__it) { return *__it; }
template <class _F, class... _A> __WJ_FN constexpr auto __call(_F &&__f, _A &&...__a)
    __WJ_RETURNS(static_cast<_F &&>(__f)(static_cast<_A &&>(__a)...))
template <class _M, class _C, class _T, class... _A>
__WJ_FN constexpr auto __call(_M _C::*__f, _T &&__it, _A &&...__a)
    __WJ_RETURNS((std::__object<_C>(static_cast<_T &&>(__it)).*__f)(static_cast<_A &&>(__a)...))
template <class _M, class _C, class _T, class = enable_if_t<is_object<_M>::value>>
__WJ_FN constexpr auto __call(_M _C::*__f, _T &&__it)
    __WJ_RETURNS(std::__object<_C>(static_cast<_T &&>(__it)).*__f)

template <class... _A> using __called = decltype(std::__call(std::declval<_A>()...));
template <class, class, class...> struct __calling { using __fits = false_type; };
template <class _R, class... _A> struct __calling<void_t<__called<_A...>>, _R, _A...> {
    using type = __called<_A...>;
    using __fits = bool_constant<is_void<_R>::value || is_convertible<type, _R>::value>;
};
template <class... _A> struct invoke_result : __calling<void, void, _A...> {};
template <class... _A> using invoke_result_t = typename invoke_result<_A...>::type;
template <class... _A> struct is_invocable : __calling<void, void, _A...>::__fits {};
template <class... _A> struct is_invocable_r : __calling<void, _A...>::__fits {};
__WJ_V(is_invocable) __WJ_V(is_invocable_r)
}

/* ==== concepts ==== */
#include <warmjit/std/type_traits>
#if __cplusplus >= 202002L
namespace std
{
template <class _T, class _U> concept same_as = is_same_v<_T, _U> && is_same_v<_U, _T>;
template <class _D, class _B>
concept derived_from = is_base_of_v<_B, _D> &&
    is_convertible_v<const volatile _D *, const volatile _B *>;
template <class _T, class _U>
concept convertible_to = is_convertible_v<_T, _U> && requires
{ static_cast<_U>(std::declval<_T>()); };
template <class _T, class _U>
concept common_with = same_as<common_type_t<_T, _U>, common_type_t<_U, _T>>;
template <class _T> concept integral = is_integral_v<_T>;
template <class _T> concept signed_integral = integral<_T> && is_signed_v<_T>;
template <class _T> concept unsigned_integral = integral<_T> && !signed_integral<_T>;
template <class _T> concept floating_point = is_floating_point_v<_T>;
template <class _T, class _U>
concept assignable_from = is_lvalue_reference_v<_T> && is_assignable_v<_T, _U>;
template <class _T> concept swappable = is_swappable_v<_T>;
template <class _T> concept destructible = is_nothrow_destructible_v<_T>;
template <class _T, class... _A>
concept constructible_from = destructible<_T> && is_constructible_v<_T, _A...>;
template <class _T> concept default_initializable = constructible_from<_T> && requires { _T{}; };
template <class _T>
concept move_constructible = constructible_from<_T, _T> && convertible_to<_T, _T>;
template <class _T>
concept copy_constructible = move_constructible<_T> && convertible_to<const _T &, _T>;
template <class _T>
concept movable = is_object_v<_T> && move_constructible<_T> && assignable_from<_T &, _T>;
template <class _T>
concept copyable = movable<_T> && copy_constructible<_T> && assignable_from<_T &, const _T &>;
template <class _T>
concept equality_comparable = requires(const remove_reference_t<_T> &__a)
{ __a == __a && __a != __a; };
template <class _T> concept totally_ordered = equality_comparable<_T> &&
    requires(const remove_reference_t<_T> &__a)
    { __a < __a && __a <= __a && __a > __a && __a >= __a; };
template <class _T> concept semiregular = copyable<_T> && default_initializable<_T>;
template <class _T> concept regular = semiregular<_T> && equality_comparable<_T>;
template <class _F, class... _A> concept invocable = is_invocable_v<_F, _A...>;
template <class _F, class... _A> concept regular_invocable = invocable<_F, _A...>;
template <class _F, class... _A>
concept predicate = invocable<_F, _A...> && convertible_to<invoke_result_t<_F, _A...>, bool>;
template <class _F, class _T, class _U>
concept relation = predicate<_F, _T, _U> && predicate<_F, _U, _T>;
}
#endif
