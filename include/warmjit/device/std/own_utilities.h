/* warmjit's implementation of pairs, tuples, arrays and function objects, in C++11. --std-headers
 * uses these parts where there is no libcu++ header to forward to (see libcu.h).
 *
 * Each "====" line starts a part of the header that it names.
 * server/worker/tools/std_headers_text.c joins the parts into headers. */
// clang-format off

/* ==== utility ==== */
#include <warmjit/std/initializer_list>
#include <warmjit/std/type_traits>
namespace std
{
#if !__NV_BUILTIN_MOVE_FORWARD
template <class _T> __WJ_FN constexpr remove_reference_t<_T> &&move(_T &&__it) noexcept
{ return static_cast<remove_reference_t<_T> &&>(__it); }
template <class _T> __WJ_FN constexpr _T &&forward(remove_reference_t<_T> &__it) noexcept
{ return static_cast<_T &&>(__it); }
template <class _T> __WJ_FN constexpr _T &&forward(remove_reference_t<_T> &&__it) noexcept
{ return static_cast<_T &&>(__it); }
#endif
template <class _T> __WJ_FN constexpr _T &&move_if_noexcept(_T &__it) noexcept
{ return std::move(__it); }
template <class _T> __WJ_FN constexpr const _T &as_const(_T &__it) noexcept { return __it; }

template <class _T, class _U = _T> __WJ_STEPS _T exchange(_T &__place, _U &&__new)
{
    _T __old = std::move(__place);
    __place = std::forward<_U>(__new);
    return __old;
}
template <class _T> __WJ_STEPS void swap(_T &__a, _T &__b)
{ __b = std::exchange(__a, std::move(__b)); }
template <class _T, size_t _N> __WJ_STEPS void swap(_T (&__a)[_N], _T (&__b)[_N])
{
    for (size_t __i = 0; __i < _N; __i++)
        swap(__a[__i], __b[__i]);
}

template <class _T, _T... _I> struct integer_sequence {
    using value_type = _T;
    __WJ_FN static constexpr size_t size() noexcept { return sizeof...(_I); }
};
/* Builds the sequence from 0 to _N - 1 by doubling a sequence of half the length, because compilers
 * limit the depth of template recursion. */
template <class _T, size_t _N> struct __counting {
    template <_T... _I> __WJ_FN static conditional_t<_N % 2,
        integer_sequence<_T, _I..., _T(_N / 2 + _I)..., _T(_N - 1)>,
        integer_sequence<_T, _I..., _T(_N / 2 + _I)...>> __twice(integer_sequence<_T, _I...>);
    using type = decltype(__twice(typename __counting<_T, _N / 2>::type()));
};
template <class _T> struct __counting<_T, 0> { using type = integer_sequence<_T>; };
template <class _T, _T _N> using make_integer_sequence = typename __counting<_T, _N>::type;
template <size_t... _I> using index_sequence = integer_sequence<size_t, _I...>;
template <size_t _N> using make_index_sequence = make_integer_sequence<size_t, _N>;
template <class... _T> using index_sequence_for = make_index_sequence<sizeof...(_T)>;

template <class> struct tuple_size;
template <size_t, class> struct tuple_element;
/* If _T is not a tuple, tuple_size<const _T> gets an empty base class instead of an error. */
template <class, class = void> struct __const_size {};
template <class _T>
struct __const_size<_T, void_t<decltype(tuple_size<_T>::value)>> : tuple_size<_T> {};
template <class _T> struct tuple_size<const _T> : __const_size<_T> {};
template <size_t _I, class _T> using tuple_element_t = typename tuple_element<_I, _T>::type;
template <size_t _I, class _T>
struct tuple_element<_I, const _T> { using type = const tuple_element_t<_I, _T>; };
__WJ_V(tuple_size)

struct piecewise_construct_t {};
__WJ_CONSTANT piecewise_construct_t piecewise_construct{};

template <class _A, class _B> struct pair {
    using first_type = _A;
    using second_type = _B;
    _A first;
    _B second;
    __WJ_FN constexpr pair() : first(), second() {}
    __WJ_FN constexpr pair(const _A &__a, const _B &__b) : first(__a), second(__b) {}
    template <class _C, class _D,
              class = enable_if_t<is_constructible<_A, _C>::value &&
                  is_constructible<_B, _D>::value>>
    __WJ_FN constexpr pair(_C &&__a, _D &&__b)
        : first(std::forward<_C>(__a)), second(std::forward<_D>(__b)) {}
    template <class _C, class _D>
    __WJ_FN constexpr pair(const pair<_C, _D> &__other)
        : first(__other.first), second(__other.second) {}
};
template <class _A, class _B>
__WJ_FN constexpr pair<decay_t<_A>, decay_t<_B>> make_pair(_A &&__a, _B &&__b)
{ return {std::forward<_A>(__a), std::forward<_B>(__b)}; }
template <class _A, class _B> struct tuple_size<pair<_A, _B>> : integral_constant<size_t, 2> {};
template <size_t _I, class _A, class _B>
struct tuple_element<_I, pair<_A, _B>> : conditional<!_I, _A, _B> {};
#define __WJ_PAIR_GET(index, member, before, after) \
    template <size_t _I, class _A, class _B> __WJ_FN constexpr \
    enable_if_t<_I == index, before conditional_t<!_I, _A, \
        _B> after> get(before pair<_A, _B> after __it) \
    { return static_cast<before conditional_t<!_I, _A, _B> after>(__it.member); }
__WJ_PAIR_GET(0, first, , &) __WJ_PAIR_GET(0, first, const, &) __WJ_PAIR_GET(0, first, , &&)
__WJ_PAIR_GET(1, second, , &) __WJ_PAIR_GET(1, second, const, &) __WJ_PAIR_GET(1, second, , &&)

#define __WJ_COMPARE(op, result) \
    template <class _A, class _B> \
    __WJ_FN constexpr bool operator op(const pair<_A, _B> &__a, const pair<_A, _B> &__b) \
    { return result; }
__WJ_COMPARE(==, __a.first == __b.first && __a.second == __b.second)
__WJ_COMPARE(<, __a.first < __b.first || (!(__b.first < __a.first) && __a.second < __b.second))
__WJ_OTHER_COMPARISONS
#undef __WJ_COMPARE
}

/* ==== tuple ==== */
#include <warmjit/std/utility>
namespace std
{
template <size_t _I, class _T> struct __leaf {
    _T __value;
    __WJ_FN constexpr __leaf() : __value() {}
    template <class _U>
    __WJ_FN constexpr __leaf(int, _U &&__from) : __value(std::forward<_U>(__from)) {}
};
template <class _T> struct __leaf_of { using type = _T; };
template <size_t _I, class _T> __WJ_FN __leaf_of<_T> __element(const __leaf<_I, _T> &);
template <size_t _I, class _T> __WJ_FN constexpr _T &get(__leaf<_I, _T> &__it)
{ return __it.__value; }
template <size_t _I, class _T> __WJ_FN constexpr const _T &get(const __leaf<_I, _T> &__it)
{ return __it.__value; }
template <size_t _I, class _T> __WJ_FN constexpr _T &&get(__leaf<_I, _T> &&__it)
{ return static_cast<_T &&>(__it.__value); }
template <class _T, size_t _I> __WJ_FN constexpr _T &get(__leaf<_I, _T> &__it)
{ return __it.__value; }
template <class _T, size_t _I> __WJ_FN constexpr const _T &get(const __leaf<_I, _T> &__it)
{ return __it.__value; }

template <class, class...> struct __leaves;
template <size_t... _I, class... _T>
struct __leaves<index_sequence<_I...>, _T...> : __leaf<_I, _T>... {
    __WJ_FN constexpr __leaves() {}
    template <class... _U>
    __WJ_FN constexpr __leaves(int, _U &&...__from)
        : __leaf<_I, _T>(0, std::forward<_U>(__from))... {}
    template <class _U>
    __WJ_FN constexpr __leaves(void *, _U &&__whole)
        : __leaf<_I, _T>(0, get<_I>(std::forward<_U>(__whole)))... {}
    template <class _U> __WJ_STEPS void __assign(const _U &__whole)
    { (void)initializer_list<int>{(get<_I>(*this) = get<_I>(__whole), 0)...}; }
};

template <class... _T> class tuple : public __leaves<index_sequence_for<_T...>, _T...>
{
    using __base = __leaves<index_sequence_for<_T...>, _T...>;
    template <bool, class...> struct __can_take : false_type {};
    template <class... _U>
    struct __can_take<true, _U...> : conjunction<is_constructible<_T, _U>...> {};
    template <class... _U>
    using __if_takes = enable_if_t<__can_take<sizeof...(_U) == sizeof...(_T), _U...>::value>;

  public:
    __WJ_FN constexpr tuple() {}
    template <bool _Some = sizeof...(_T) != 0, class = enable_if_t<_Some>>
    __WJ_FN constexpr tuple(const _T &...__values) : __base(0, __values...) {}
    template <class... _U, class = __if_takes<_U...>>
    __WJ_FN constexpr tuple(_U &&...__values) : __base(0, std::forward<_U>(__values)...) {}
    template <class... _U, class = __if_takes<const _U &...>>
    __WJ_FN constexpr tuple(const tuple<_U...> &__other) : __base(nullptr, __other) {}
    template <class _A, class _B, class = __if_takes<const _A &, const _B &>>
    __WJ_FN constexpr tuple(const pair<_A, _B> &__other) : __base(nullptr, __other) {}
    tuple(const tuple &) = default;
    tuple(tuple &&) = default;
    __WJ_STEPS tuple &operator=(const tuple &__other) { return this->__assign(__other), *this; }
    template <class... _U>
    __WJ_STEPS tuple &operator=(const tuple<_U...> &__other)
    { return this->__assign(__other), *this; }
    template <class _A, class _B>
    __WJ_STEPS tuple &operator=(const pair<_A, _B> &__other)
    { return this->__assign(__other), *this; }
};
#if __cplusplus >= 201703L
template <class... _T> __WJ_FN tuple(_T...) -> tuple<_T...>;
#endif
template <class... _T>
struct tuple_size<tuple<_T...>> : integral_constant<size_t, sizeof...(_T)> {};
template <size_t _I, class... _T>
struct tuple_element<_I, tuple<_T...>>
    : decltype(std::__element<_I>(std::declval<tuple<_T...>>())) {};

struct __ignored { template <class _T> __WJ_FN constexpr const __ignored &operator=(const _T &)
    const { return *this; } };
__WJ_CONSTANT __ignored ignore{};
template <class... _T> __WJ_FN constexpr tuple<decay_t<_T>...> make_tuple(_T &&...__values)
{ return tuple<decay_t<_T>...>(std::forward<_T>(__values)...); }
template <class... _T> __WJ_FN constexpr tuple<_T &...> tie(_T &...__places)
{ return tuple<_T &...>(__places...); }
template <class... _T> __WJ_FN constexpr tuple<_T &&...> forward_as_tuple(_T &&...__values)
{ return tuple<_T &&...>(std::forward<_T>(__values)...); }

template <class _T> using __places = make_index_sequence<tuple_size<remove_cvref_t<_T>>::value>;
template <class _F, class _T, size_t... _I>
__WJ_FN constexpr auto __spread(_F &&__f, _T &&__it, index_sequence<_I...>)
    __WJ_RETURNS(std::__call(std::forward<_F>(__f), get<_I>(std::forward<_T>(__it))...))
template <class _F, class _T> __WJ_FN constexpr auto apply(_F &&__f, _T &&__it)
    __WJ_RETURNS(std::__spread(std::forward<_F>(__f), std::forward<_T>(__it), __places<_T>()))
template <class _T> struct __maker {
    template <class... _A> __WJ_FN constexpr _T operator()(_A &&...__a) const
    { return _T(std::forward<_A>(__a)...); }
};
template <class _R, class _T> __WJ_FN constexpr _R make_from_tuple(_T &&__it)
{ return std::apply(__maker<_R>(), std::forward<_T>(__it)); }

template <class _A, class _B, size_t... _I, size_t... _J,
          class _R = tuple<tuple_element_t<_I, _A>..., tuple_element_t<_J, _B>...>>
__WJ_FN constexpr _R __join(const _A &__a, const _B &__b, index_sequence<_I...>,
    index_sequence<_J...>)
{ return _R(get<_I>(__a)..., get<_J>(__b)...); }
template <class...> struct __joined { __WJ_FN static constexpr tuple<> __of() { return {}; } };
template <class _A, class... _Rest> struct __joined<_A, _Rest...> {
    using __tail = decltype(__joined<_Rest...>::__of(std::declval<_Rest>()...));
    __WJ_FN static constexpr auto __of(const _A &__a, const _Rest &...__rest)
        __WJ_RETURNS(std::__join(__a, __joined<_Rest...>::__of(__rest...), __places<_A>(),
            __places<__tail>()))
};
template <class... _T> __WJ_FN constexpr auto tuple_cat(const _T &...__parts)
    __WJ_RETURNS(__joined<_T...>::__of(__parts...))

template <size_t _I, size_t _N> struct __from {
    template <class _A, class _B>
    __WJ_FN static constexpr bool __equal(const _A &__a, const _B &__b)
    { return get<_I>(__a) == get<_I>(__b) && __from<_I + 1, _N>::__equal(__a, __b); }
    template <class _A, class _B> __WJ_FN static constexpr bool __less(const _A &__a, const _B &__b)
    { return get<_I>(__a) < get<_I>(__b) ||
        (!(get<_I>(__b) < get<_I>(__a)) && __from<_I + 1, _N>::__less(__a, __b)); }
};
template <size_t _N> struct __from<_N, _N> {
    template <class... _T> __WJ_FN static constexpr bool __equal(const _T &...) { return true; }
    template <class... _T> __WJ_FN static constexpr bool __less(const _T &...) { return false; }
};
#define __WJ_COMPARE(op, ...) \
    template <class... _A, class... _B> \
    __WJ_FN constexpr bool operator op(const tuple<_A...> &__a, const tuple<_B...> &__b) \
    { return __VA_ARGS__; }
__WJ_COMPARE(==, __from<0, sizeof...(_A)>::__equal(__a, __b))
__WJ_COMPARE(<, __from<0, sizeof...(_A)>::__less(__a, __b))
__WJ_OTHER_COMPARISONS
#undef __WJ_COMPARE
}

/* ==== array ==== */
#include <warmjit/std/algorithm>
namespace std
{
template <class _T, size_t _N> struct array {
    using value_type = _T;
    using size_type = size_t;
    using difference_type = ptrdiff_t;
    using reference = _T &;
    using const_reference = const _T &;
    using pointer = _T *;
    using const_pointer = const _T *;
    using iterator = _T *;
    using const_iterator = const _T *;
    _T __items[_N ? _N : 1];

#define __WJ_BOTH(result, signature, ...) \
    __WJ_STEPS result signature noexcept { return __VA_ARGS__; } \
    __WJ_FN constexpr const result signature const noexcept { return __VA_ARGS__; }
    __WJ_BOTH(_T &, operator[](size_t __i), __items[__i])
    __WJ_BOTH(_T &, at(size_t __i), __items[__i])
    __WJ_BOTH(_T &, front(), __items[0]) __WJ_BOTH(_T &, back(), __items[_N - 1])
    __WJ_BOTH(_T *, data(), __items) __WJ_BOTH(_T *, begin(), __items)
    __WJ_BOTH(_T *, end(), __items + _N)
#undef __WJ_BOTH
    __WJ_FN constexpr const _T *cbegin() const noexcept { return __items; }
    __WJ_FN constexpr const _T *cend() const noexcept { return __items + _N; }
    __WJ_FN constexpr size_t size() const noexcept { return _N; }
    __WJ_FN constexpr size_t max_size() const noexcept { return _N; }
    __WJ_FN constexpr bool empty() const noexcept { return !_N; }
    __WJ_STEPS void fill(const _T &__value) { std::fill(begin(), end(), __value); }
    __WJ_STEPS void swap(array &__other) { std::swap_ranges(begin(), end(), __other.begin()); }
};
#if __cplusplus >= 201703L
template <class _T, class... _U> __WJ_FN array(_T, _U...) -> array<_T, 1 + sizeof...(_U)>;
#endif
template <class _T, size_t _N> struct tuple_size<array<_T, _N>> : integral_constant<size_t, _N> {};
template <size_t _I, class _T, size_t _N>
struct tuple_element<_I, array<_T, _N>> { using type = _T; };
template <size_t _I, class _T, size_t _N> __WJ_FN constexpr _T &get(array<_T, _N> &__it)
{ return __it.__items[_I]; }
template <size_t _I, class _T, size_t _N> __WJ_FN constexpr const _T &get(const array<_T, _N> &__it)
{ return __it.__items[_I]; }
template <size_t _I, class _T, size_t _N> __WJ_FN constexpr _T &&get(array<_T, _N> &&__it)
{ return std::move(__it.__items[_I]); }
template <class _T, size_t _N> __WJ_STEPS array<remove_cv_t<_T>, _N> to_array(_T (&__items)[_N])
{
    array<remove_cv_t<_T>, _N> __made{};
    std::copy(__items, __items + _N, __made.begin());
    return __made;
}

#define __WJ_COMPARE(op, ...) \
    template <class _T, size_t _N> \
    __WJ_STEPS bool operator op(const array<_T, _N> &__a, const array<_T, _N> &__b) \
    { return __VA_ARGS__; }
__WJ_COMPARE(==, std::equal(__a.begin(), __a.end(), __b.begin()))
__WJ_COMPARE(<, std::lexicographical_compare(__a.begin(), __a.end(), __b.begin(), __b.end()))
__WJ_OTHER_COMPARISONS
#undef __WJ_COMPARE
}

/* ==== functional ==== */
#include <warmjit/std/utility>
namespace std
{
#define __WJ_BINARY_OBJECT(name, result, op) \
    template <class _T = void> struct name { \
        __WJ_FN constexpr result operator()(const _T &__a, const _T &__b) const \
        { return __a op __b; } \
    }; \
    template <> struct name<void> { \
        template <class _A, class _B> __WJ_FN constexpr auto operator()(_A &&__a, _B &&__b) const \
            __WJ_RETURNS(std::forward<_A>(__a) op std::forward<_B>(__b)) \
    };
#define __WJ_UNARY_OBJECT(name, result, op) \
    template <class _T = void> struct name { \
        __WJ_FN constexpr result operator()(const _T &__a) const { return op __a; } \
    }; \
    template <> struct name<void> { \
        template <class _A> __WJ_FN constexpr auto operator()(_A &&__a) const \
            __WJ_RETURNS(op std::forward<_A>(__a)) \
    };
__WJ_BINARY_OBJECT(plus, _T, +) __WJ_BINARY_OBJECT(minus, _T, -)
__WJ_BINARY_OBJECT(multiplies, _T, *)
__WJ_BINARY_OBJECT(divides, _T, /) __WJ_BINARY_OBJECT(modulus, _T, %)
__WJ_BINARY_OBJECT(bit_and, _T, &)
__WJ_BINARY_OBJECT(bit_or, _T, |) __WJ_BINARY_OBJECT(bit_xor, _T, ^)
__WJ_BINARY_OBJECT(equal_to, bool, ==)
__WJ_BINARY_OBJECT(not_equal_to, bool, !=) __WJ_BINARY_OBJECT(less, bool, <)
__WJ_BINARY_OBJECT(greater, bool, >)
__WJ_BINARY_OBJECT(less_equal, bool, <=) __WJ_BINARY_OBJECT(greater_equal, bool, >=)
__WJ_BINARY_OBJECT(logical_and, bool, &&) __WJ_BINARY_OBJECT(logical_or, bool, ||)
__WJ_UNARY_OBJECT(negate, _T, -) __WJ_UNARY_OBJECT(bit_not, _T, ~)
__WJ_UNARY_OBJECT(logical_not, bool, !)

template <class... _A> __WJ_FN constexpr auto invoke(_A &&...__a)
    __WJ_RETURNS(std::__call(std::forward<_A>(__a)...))

template <class _T> class reference_wrapper
{
    _T *__place;

  public:
    using type = _T;
    __WJ_FN constexpr reference_wrapper(_T &__it) noexcept : __place(&__it) {}
    __WJ_FN constexpr operator _T &() const noexcept { return *__place; }
    __WJ_FN constexpr _T &get() const noexcept { return *__place; }
    template <class... _A> __WJ_FN constexpr __called<_T &, _A...> operator()(_A &&...__a) const
    { return std::__call(*__place, std::forward<_A>(__a)...); }
};
template <class _T> __WJ_FN constexpr reference_wrapper<_T> ref(_T &__it) noexcept { return __it; }
template <class _T> __WJ_FN constexpr reference_wrapper<const _T> cref(const _T &__it) noexcept
{ return __it; }

template <class _F> struct __member_call {
    _F __f;
    template <class... _A> __WJ_FN constexpr __called<_F, _A...> operator()(_A &&...__a) const
    { return std::__call(__f, std::forward<_A>(__a)...); }
};
template <class _F> __WJ_FN constexpr __member_call<_F> mem_fn(_F __f) { return {__f}; }
template <class _F> struct __negated {
    _F __f;
    template <class... _A> __WJ_FN constexpr bool operator()(_A &&...__a) const
    { return !std::__call(__f, std::forward<_A>(__a)...); }
};
template <class _F> __WJ_FN constexpr __negated<_F> not_fn(_F __f) { return {__f}; }
}
