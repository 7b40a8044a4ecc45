/* warmjit's implementation of iterators and the common algorithms, in C++11. --std-headers uses
 * these parts where there is no libcu++ header to forward to (see libcu.h).
 *
 * Each "====" line starts a part of the header that it names.
 * server/worker/tools/std_headers_text.c joins the parts into headers. */
// clang-format off

/* ==== iterator ==== */
#include <warmjit/std/utility>
namespace std
{
struct output_iterator_tag {};
struct input_iterator_tag {};
struct forward_iterator_tag : input_iterator_tag {};
struct bidirectional_iterator_tag : forward_iterator_tag {};
struct random_access_iterator_tag : bidirectional_iterator_tag {};
struct contiguous_iterator_tag : random_access_iterator_tag {};

template <class _Category, class _T, class _D, class _P, class _R> struct __iterator {
    using iterator_category = _Category;
    using value_type = _T;
    using difference_type = _D;
    using pointer = _P;
    using reference = _R;
};
template <class, class = void> struct __traits {};
template <class _I> struct __traits<_I, void_t<typename _I::iterator_category>>
    : __iterator<typename _I::iterator_category, typename _I::value_type,
        typename _I::difference_type,
                 typename _I::pointer, typename _I::reference> {};
template <class _I> struct iterator_traits : __traits<_I> {};
template <class _T> struct iterator_traits<_T *>
    : __iterator<random_access_iterator_tag, remove_cv_t<_T>, ptrdiff_t, _T *, _T &> {};
template <class _I> using __difference = typename iterator_traits<_I>::difference_type;

/* Helpers for distance() and advance(). A call with 0 prefers the overload that ends in `int`,
 * which needs an iterator that can jump or go back. The `long` overload is the fallback. */
template <class _I> __WJ_FN constexpr auto __span(_I __first, _I __last, int)
    __WJ_RETURNS(__last - __first)
template <class _I> __WJ_STEPS ptrdiff_t __span(_I __first, _I __last, long)
{
    ptrdiff_t __count = 0;
    for (; __first != __last; ++__first)
        __count++;
    return __count;
}
template <class _I> __WJ_STEPS auto __step(_I &__it, ptrdiff_t __by, int)
    __WJ_RETURNS(void(__it += __by))
template <class _I> __WJ_STEPS auto __back(_I &__it, int) __WJ_RETURNS(void(--__it))
template <class _I> __WJ_STEPS void __back(_I &, long) {}
template <class _I> __WJ_STEPS void __step(_I &__it, ptrdiff_t __by, long)
{
    for (; __by > 0; __by--)
        ++__it;
    for (; __by < 0; __by++)
        std::__back(__it, 0);
}
template <class _I> __WJ_STEPS __difference<_I> distance(_I __first, _I __last)
{ return std::__span(__first, __last, 0); }
template <class _I, class _D> __WJ_STEPS void advance(_I &__it, _D __by)
{ std::__step(__it, __by, 0); }
template <class _I> __WJ_STEPS _I next(_I __it, __difference<_I> __by = 1)
{ return std::advance(__it, __by), __it; }
template <class _I> __WJ_STEPS _I prev(_I __it, __difference<_I> __by = 1)
{ return std::advance(__it, -__by), __it; }

/* The base class of reverse_iterator and move_iterator. `_Sign` is the direction: -1 or 1. */
template <class _Self, class _I, int _Sign, class _R, class _Traits = iterator_traits<_I>>
struct __adaptor : __iterator<typename _Traits::iterator_category, typename _Traits::value_type,
                              __difference<_I>, typename _Traits::pointer, _R> {
    using iterator_type = _I;
    _I __at;
    __WJ_FN constexpr explicit __adaptor(_I __start = _I()) : __at(__start) {}
    __WJ_FN constexpr _I base() const { return __at; }
    __WJ_STEPS _R operator*() const
    { return static_cast<_R>(*std::next(__at, _Sign < 0 ? -1 : 0)); }
    __WJ_STEPS remove_reference_t<_R> *operator->() const
    { return &*std::next(__at, _Sign < 0 ? -1 : 0); }
    __WJ_STEPS _R operator[](ptrdiff_t __i) const { return *(*this + __i); }
    __WJ_STEPS _Self operator+(ptrdiff_t __by) const
    { return _Self(std::next(__at, _Sign * __by)); }
    __WJ_STEPS _Self operator-(ptrdiff_t __by) const { return *this + -__by; }
    __WJ_STEPS _Self &operator+=(ptrdiff_t __by)
    { return static_cast<_Self &>(*this) = *this + __by; }
    __WJ_STEPS _Self &operator-=(ptrdiff_t __by) { return *this += -__by; }
    __WJ_STEPS _Self &operator++() { return *this += 1; }
    __WJ_STEPS _Self &operator--() { return *this -= 1; }
    __WJ_STEPS _Self operator++(int) { return ++*this - 1; }
    __WJ_STEPS _Self operator--(int) { return --*this + 1; }
    __WJ_FN friend constexpr ptrdiff_t operator-(const _Self &__a, const _Self &__b)
    { return _Sign * (__a.__at - __b.__at); }
#define __WJ_COMPARE(op, result) \
    __WJ_FN friend constexpr bool operator op(const _Self &__a, const _Self &__b) { return result; }
    __WJ_COMPARE(==, __a.__at == __b.__at) __WJ_COMPARE(<, __a - __b < 0) __WJ_OTHER_COMPARISONS
#undef __WJ_COMPARE
};
#define __WJ_ADAPTOR(name, sign, ...) \
    template <class _I> struct name : __adaptor<name<_I>, _I, sign, __VA_ARGS__> { \
        __WJ_FN constexpr explicit name(_I __start = _I()) : name::__adaptor(__start) {} \
    }; \
    template <class _I> __WJ_FN constexpr name<_I> make_##name(_I __start) \
    { return name<_I>(__start); }
__WJ_ADAPTOR(reverse_iterator, -1, typename iterator_traits<_I>::reference)
__WJ_ADAPTOR(move_iterator, 1, typename iterator_traits<_I>::value_type &&)

template <class _C>
struct back_insert_iterator : __iterator<output_iterator_tag, void, ptrdiff_t, void, void> {
    _C *__into;
    __WJ_FN constexpr explicit back_insert_iterator(_C &__container) : __into(&__container) {}
    __WJ_STEPS back_insert_iterator &operator=(const typename _C::value_type &__value)
    { return __into->push_back(__value), *this; }
    __WJ_STEPS back_insert_iterator &operator*() { return *this; }
    __WJ_STEPS back_insert_iterator &operator++() { return *this; }
    __WJ_STEPS back_insert_iterator operator++(int) { return *this; }
};
template <class _C> __WJ_FN constexpr back_insert_iterator<_C> back_inserter(_C &__container)
{ return back_insert_iterator<_C>(__container); }

#define __WJ_ACCESS(name, of_array) \
    template <class _C> __WJ_FN constexpr auto name(_C &__it) __WJ_RETURNS(__it.name()) \
    template <class _C> __WJ_FN constexpr auto name(const _C &__it) __WJ_RETURNS(__it.name()) \
    template <class _T, size_t _N> __WJ_FN constexpr auto name(_T (&__it)[_N]) \
        __WJ_RETURNS((void)__it, of_array)
__WJ_ACCESS(begin, +__it) __WJ_ACCESS(end, __it + _N) __WJ_ACCESS(data, +__it)
__WJ_ACCESS(size, _N) __WJ_ACCESS(empty, false)
template <class _C> __WJ_FN constexpr auto cbegin(const _C &__it) __WJ_RETURNS(std::begin(__it))
template <class _C> __WJ_FN constexpr auto cend(const _C &__it) __WJ_RETURNS(std::end(__it))
template <class _C> __WJ_FN constexpr auto rbegin(_C &__it)
    __WJ_RETURNS(std::make_reverse_iterator(std::end(__it)))
template <class _C> __WJ_FN constexpr auto rend(_C &__it)
    __WJ_RETURNS(std::make_reverse_iterator(std::begin(__it)))
template <class _C> __WJ_FN constexpr auto crbegin(const _C &__it) __WJ_RETURNS(std::rbegin(__it))
template <class _C> __WJ_FN constexpr auto crend(const _C &__it) __WJ_RETURNS(std::rend(__it))
}

/* ==== algorithm ==== */
#include <warmjit/std/functional>
#include <warmjit/std/iterator>
namespace std
{
#define __WJ_EACH for (; __first != __last; ++__first)
#define __WJ_ORDERED class _Less = less<>

template <class _I, class _F> __WJ_STEPS _F for_each(_I __first, _I __last, _F __f)
{ __WJ_EACH __f(*__first); return __f; }
template <class _I, class _F> __WJ_STEPS _I find_if(_I __first, _I __last, _F __f)
{ __WJ_EACH if (__f(*__first)) break; return __first; }
template <class _I, class _F> __WJ_STEPS _I find_if_not(_I __first, _I __last, _F __f)
{ __WJ_EACH if (!__f(*__first)) break; return __first; }
template <class _I, class _T> __WJ_STEPS _I find(_I __first, _I __last, const _T &__it)
{ __WJ_EACH if (*__first == __it) break; return __first; }
template <class _I, class _F> __WJ_STEPS bool all_of(_I __first, _I __last, _F __f)
{ return std::find_if_not(__first, __last, __f) == __last; }
template <class _I, class _F> __WJ_STEPS bool none_of(_I __first, _I __last, _F __f)
{ return std::find_if(__first, __last, __f) == __last; }
template <class _I, class _F> __WJ_STEPS bool any_of(_I __first, _I __last, _F __f)
{ return !std::none_of(__first, __last, __f); }
template <class _I, class _F> __WJ_STEPS ptrdiff_t count_if(_I __first, _I __last, _F __f)
{ ptrdiff_t __count = 0; __WJ_EACH __count += bool(__f(*__first)); return __count; }
template <class _I, class _T> __WJ_STEPS ptrdiff_t count(_I __first, _I __last, const _T &__it)
{ ptrdiff_t __count = 0; __WJ_EACH __count += *__first == __it; return __count; }
template <class _I, class _J> __WJ_STEPS bool equal(_I __first, _I __last, _J __other)
{ __WJ_EACH if (!(*__first == *__other++)) return false; return true; }
template <class _I, class _J, __WJ_ORDERED>
__WJ_STEPS bool lexicographical_compare(_I __first, _I __last, _J __other, _J __end,
                                        _Less __less = _Less())
{
    for (; __first != __last && __other != __end; ++__first, (void)++__other)
        if (__less(*__first, *__other) || __less(*__other, *__first))
            return __less(*__first, *__other);
    return __other != __end;
}

/* ---- Changing a range. ---- */

template <class _I, class _O> __WJ_STEPS _O copy(_I __first, _I __last, _O __to)
{ __WJ_EACH *__to++ = *__first; return __to; }
template <class _I, class _O> __WJ_STEPS _O move(_I __first, _I __last, _O __to)
{ __WJ_EACH *__to++ = std::move(*__first); return __to; }
template <class _I, class _N, class _O> __WJ_STEPS _O copy_n(_I __first, _N __count, _O __to)
{ while (__count-- > 0) *__to++ = *__first++; return __to; }
template <class _I, class _O, class _F>
__WJ_STEPS _O copy_if(_I __first, _I __last, _O __to, _F __f)
{ __WJ_EACH if (__f(*__first)) *__to++ = *__first; return __to; }
template <class _I, class _O> __WJ_STEPS _O copy_backward(_I __first, _I __last, _O __end)
{ while (__first != __last) *--__end = *--__last; return __end; }
template <class _I, class _O> __WJ_STEPS _O move_backward(_I __first, _I __last, _O __end)
{ while (__first != __last) *--__end = std::move(*--__last); return __end; }
template <class _I, class _T> __WJ_STEPS void fill(_I __first, _I __last, const _T &__it)
{ __WJ_EACH *__first = __it; }
template <class _O, class _N, class _T> __WJ_STEPS _O fill_n(_O __to, _N __count, const _T &__it)
{ while (__count-- > 0) *__to++ = __it; return __to; }
template <class _I, class _F> __WJ_STEPS void generate(_I __first, _I __last, _F __f)
{ __WJ_EACH *__first = __f(); }
template <class _I, class _O, class _F>
__WJ_STEPS _O transform(_I __first, _I __last, _O __to, _F __f)
{ __WJ_EACH *__to++ = __f(*__first); return __to; }
template <class _I, class _J, class _O, class _F>
__WJ_STEPS _O transform(_I __first, _I __last, _J __other, _O __to, _F __f)
{ __WJ_EACH *__to++ = __f(*__first, *__other++); return __to; }
template <class _I, class _J> __WJ_STEPS void iter_swap(_I __a, _J __b) { swap(*__a, *__b); }
template <class _I, class _J> __WJ_STEPS _J swap_ranges(_I __first, _I __last, _J __other)
{ __WJ_EACH std::iter_swap(__first, __other++); return __other; }
template <class _I> __WJ_STEPS void reverse(_I __first, _I __last)
{ while (__first != __last && __first != --__last) std::iter_swap(__first++, __last); }
template <class _I, class _F> __WJ_STEPS _I remove_if(_I __first, _I __last, _F __f)
{ _I __to = __first; __WJ_EACH if (!__f(*__first)) std::iter_swap(__to++, __first); return __to; }
template <class _I, class _F = equal_to<>>
__WJ_STEPS _I unique(_I __first, _I __last, _F __same = _F())
{
    _I __kept = __first;
    if (__first == __last)
        return __last;
    while (++__first != __last)
        if (!__same(*__kept, *__first))
            std::iter_swap(++__kept, __first);
    return ++__kept;
}

/* ---- Order. ---- */

template <class _I, __WJ_ORDERED>
__WJ_STEPS _I min_element(_I __first, _I __last, _Less __less = _Less())
{ _I __best = __first; __WJ_EACH if (__less(*__first, *__best)) __best = __first; return __best; }
template <class _I, __WJ_ORDERED>
__WJ_STEPS _I max_element(_I __first, _I __last, _Less __less = _Less())
{ _I __best = __first; __WJ_EACH if (__less(*__best, *__first)) __best = __first; return __best; }
template <class _T> __WJ_FN constexpr const _T &min(const _T &__a, const _T &__b)
{ return __b < __a ? __b : __a; }
template <class _T> __WJ_FN constexpr const _T &max(const _T &__a, const _T &__b)
{ return __a < __b ? __b : __a; }
template <class _T, class _Less>
__WJ_FN constexpr const _T &min(const _T &__a, const _T &__b, _Less __less)
{ return __less(__b, __a) ? __b : __a; }
template <class _T, class _Less>
__WJ_FN constexpr const _T &max(const _T &__a, const _T &__b, _Less __less)
{ return __less(__a, __b) ? __b : __a; }
template <class _T> __WJ_STEPS _T min(initializer_list<_T> __list)
{ return *std::min_element(__list.begin(), __list.end()); }
template <class _T> __WJ_STEPS _T max(initializer_list<_T> __list)
{ return *std::max_element(__list.begin(), __list.end()); }
template <class _T>
__WJ_FN constexpr pair<const _T &, const _T &> minmax(const _T &__a, const _T &__b)
{ return {std::min(__a, __b), __b < __a ? __a : __b}; }
template <class _T>
__WJ_FN constexpr const _T &clamp(const _T &__it, const _T &__low, const _T &__high)
{ return __it < __low ? __low : __high < __it ? __high : __it; }

template <class _I, __WJ_ORDERED>
__WJ_STEPS bool is_sorted(_I __first, _I __last, _Less __less = _Less())
{ _I __before = __first;
  __WJ_EACH if (__less(*__first, *std::exchange(__before, __first))) return false; return true; }

/* Binary search for the value `__it`. __find() returns the first element that is greater than the
 * value if `_Is_upper` is true, and otherwise the first element that is not less than the value. */
template <bool _Is_upper, class _I, class _T, class _Less> struct __bisection {
    __WJ_STEPS static bool __is_before(_I __at, const _T &__it, _Less __less, false_type)
    { return __less(*__at, __it); }
    __WJ_STEPS static bool __is_before(_I __at, const _T &__it, _Less __less, true_type)
    { return !__less(__it, *__at); }
    __WJ_STEPS static _I __find(_I __first, ptrdiff_t __count, const _T &__it, _Less __less)
    {
        while (__count > 0) {
            _I __middle = std::next(__first, __count / 2);
            bool __before = __is_before(__middle, __it, __less, bool_constant<_Is_upper>());
            __first = __before ? ++__middle : __first;
            __count = __before ? __count - __count / 2 - 1 : __count / 2;
        }
        return __first;
    }
};
template <class _I, class _T, __WJ_ORDERED>
__WJ_STEPS _I lower_bound(_I __first, _I __last, const _T &__it, _Less __less = _Less())
{ return __bisection<false, _I, _T,
    _Less>::__find(__first, std::distance(__first, __last), __it, __less); }
template <class _I, class _T, __WJ_ORDERED>
__WJ_STEPS _I upper_bound(_I __first, _I __last, const _T &__it, _Less __less = _Less())
{ return __bisection<true, _I, _T,
    _Less>::__find(__first, std::distance(__first, __last), __it, __less); }
template <class _I, class _T, __WJ_ORDERED>
__WJ_STEPS bool binary_search(_I __first, _I __last, const _T &__it, _Less __less = _Less())
{ return (__first = std::lower_bound(__first, __last, __it, __less)) != __last &&
    !__less(__it, *__first); }
#undef __WJ_ORDERED
}

/* ==== numeric ==== */
#include <warmjit/std/functional>
namespace std
{
#define __WJ_EACH for (; __first != __last; ++__first)
template <class _I, class _T, class _F = plus<>>
__WJ_STEPS _T accumulate(_I __first, _I __last, _T __sum, _F __f = _F())
{ __WJ_EACH __sum = __f(__sum, *__first); return __sum; }
template <class _I, class _T = decay_t<decltype(*std::declval<_I>())>, class _F = plus<>>
__WJ_STEPS _T reduce(_I __first, _I __last, _T __sum = _T(), _F __f = _F())
{ return std::accumulate(__first, __last, __sum, __f); }
template <class _I, class _J, class _T, class _F = plus<>, class _G = multiplies<>>
__WJ_STEPS _T inner_product(_I __first, _I __last, _J __other, _T __sum, _F __f = _F(), _G __g =
    _G())
{ __WJ_EACH __sum = __f(__sum, __g(*__first, *__other++)); return __sum; }
template <class _I, class _T> __WJ_STEPS void iota(_I __first, _I __last, _T __value)
{ __WJ_EACH *__first = __value++; }
template <class _I, class _O, class _F = plus<>>
__WJ_STEPS _O partial_sum(_I __first, _I __last, _O __to, _F __f = _F())
{
    if (__first == __last)
        return __to;
    auto __sum = *__first++;
    *__to++ = __sum;
    __WJ_EACH *__to++ = __sum = __f(__sum, *__first);
    return __to;
}
template <class _A, class _B, class _T = common_type_t<_A, _B>>
__WJ_FN constexpr _T gcd(_A __a, _B __b)
{ return __b ? std::gcd<_T, _T>(__b, __a % __b) : __a > 0 ? __a : 0 - __a; }
template <class _A, class _B, class _T = common_type_t<_A, _B>>
__WJ_FN constexpr _T lcm(_A __a, _B __b)
{ return __a && __b ? std::gcd(__a, _A(0)) / std::gcd(__a, __b) * std::gcd(__b, _B(0)) : 0; }
}
