/* Stand-ins, for --std-headers, for the strings, containers and smart pointers that only the host
 * has. Most members accept any arguments, so that host code parses. A kernel that calls such a
 * member gets an error, from the body __WJ_HOST (see base.h).
 *
 * The constructors do nothing, so that a header may define a variable of these types. Each type has
 * the same size as in libstdc++, so that a struct with such a member keeps its layout.
 *
 * Each "====" line starts a part of the header that it names.
 * server/worker/tools/std_headers_text.c joins the parts into headers. */
// clang-format off

/* ==== algorithm ==== */
namespace std
{
#define __WJ_F(name) template <class _I, class... _A> __WJ_FN _I name(_I, _A &&...) __WJ_HOST
__WJ_F(sort) __WJ_F(stable_sort) __WJ_F(nth_element) __WJ_F(shuffle) __WJ_F(stable_partition)
#ifndef __WJ_FORWARDED_algorithm
__WJ_F(adjacent_find) __WJ_F(make_heap) __WJ_F(next_permutation) __WJ_F(partial_sort)
__WJ_F(partition)
__WJ_F(pop_heap) __WJ_F(push_heap) __WJ_F(remove) __WJ_F(replace) __WJ_F(rotate) __WJ_F(search)
__WJ_F(set_difference) __WJ_F(set_intersection) __WJ_F(set_union) __WJ_F(sort_heap) __WJ_F(merge)
#endif
#undef __WJ_F
namespace ranges
{
#define __WJ_F(result, name) \
    template <class _R, class... _A> __WJ_FN result name(_R &&, _A &&...) __WJ_HOST
#define __WJ_PLACE decltype(std::begin(std::declval<_R &>()))
__WJ_F(void, copy) __WJ_F(void, fill) __WJ_F(void, for_each) __WJ_F(void, reverse)
__WJ_F(void, sort)
__WJ_F(void, stable_sort) __WJ_F(void, transform) __WJ_F(_R, unique) __WJ_F(bool, all_of)
__WJ_F(bool, any_of)
__WJ_F(bool, none_of) __WJ_F(bool, equal) __WJ_F(ptrdiff_t, count) __WJ_F(ptrdiff_t, count_if)
__WJ_F(__WJ_PLACE, find) __WJ_F(__WJ_PLACE, find_if) __WJ_F(__WJ_PLACE, lower_bound)
__WJ_F(__WJ_PLACE, upper_bound) __WJ_F(__WJ_PLACE, min_element) __WJ_F(__WJ_PLACE, max_element)
#undef __WJ_F
}
}

/* ==== functional ==== */
namespace std
{
template <class> class function;
template <class _R, class... _A> class function<_R(_A...)>
{
    void *__room[4] = {};

  public:
    using result_type = _R;
    __WJ_FN constexpr function(nullptr_t = nullptr) {}
    template <class _F, class = enable_if_t<is_invocable<_F &, _A...>::value>>
    __WJ_FN constexpr function(_F) {}
    __WJ_FN _R operator()(_A...) const __WJ_HOST
    __WJ_FN explicit operator bool() const __WJ_HOST
    __WJ_FN bool operator==(nullptr_t) const __WJ_HOST
    __WJ_FN bool operator!=(nullptr_t) const __WJ_HOST
};
template <class> class unary_negate;
template <class> class binary_negate;
template <class _T> struct hash { __WJ_FN size_t operator()(const _T &) const __WJ_HOST };
}

/* ==== memory ==== */
namespace std
{
template <class _T> struct allocator {
    using value_type = _T;
    using size_type = size_t;
    using difference_type = ptrdiff_t;
    allocator() = default;
    template <class _U> __WJ_FN constexpr allocator(const allocator<_U> &) {}
    __WJ_ANY(_T *, allocate) __WJ_HOST __WJ_ANY(void, deallocate) __WJ_HOST
};
template <class _A> struct allocator_traits {
    using value_type = typename _A::value_type;
    using pointer = value_type *;
    using const_pointer = const value_type *;
    using size_type = size_t;
    using difference_type = ptrdiff_t;
    __WJ_ANY(static pointer, allocate) __WJ_HOST __WJ_ANY(static void, deallocate) __WJ_HOST
    __WJ_ANY(static void, construct) __WJ_HOST __WJ_ANY(static void, destroy) __WJ_HOST
};
template <class _T> struct default_delete { __WJ_ANY(void, operator()) const __WJ_HOST };

template <class _T, int _Words> struct __owner {
    using element_type = remove_extent_t<_T>;
    using pointer = element_type *;
    void *__room[_Words] = {};
    __WJ_FN constexpr __owner(nullptr_t = nullptr) {}
    template <class... _A> __WJ_FN constexpr explicit __owner(pointer, _A &&...) {}
    template <class _U, int _W, class = enable_if_t<is_convertible<_U *, _T *>::value>>
    __WJ_FN constexpr __owner(const __owner<_U, _W> &) {}
    __WJ_FN add_lvalue_reference_t<element_type> operator*() const __WJ_HOST
    __WJ_FN add_lvalue_reference_t<element_type> operator[](size_t) const __WJ_HOST
    __WJ_FN pointer operator->() const __WJ_HOST
    __WJ_FN explicit operator bool() const __WJ_HOST
    __WJ_ANY(pointer, get) const __WJ_HOST __WJ_ANY(pointer, release) __WJ_HOST
    __WJ_ANY(void, reset) __WJ_HOST
    __WJ_ANY(void, swap) __WJ_HOST __WJ_ANY(long, use_count) const __WJ_HOST
    __WJ_FN friend bool operator==(const __owner &, const __owner &) __WJ_HOST
    __WJ_FN friend bool operator!=(const __owner &, const __owner &) __WJ_HOST
};
template <class _T, class = default_delete<_T>>
class unique_ptr : public __owner<_T, 1> { using __owner<_T, 1>::__owner; };
template <class _T> class shared_ptr : public __owner<_T, 2> { using __owner<_T, 2>::__owner; };
template <class _T> class weak_ptr : public shared_ptr<_T>
{
  public:
    using shared_ptr<_T>::shared_ptr;
    __WJ_ANY(shared_ptr<_T>, lock) const __WJ_HOST __WJ_ANY(bool, expired) const __WJ_HOST
};
template <class _T>
struct enable_shared_from_this { __WJ_ANY(shared_ptr<_T>, shared_from_this) const __WJ_HOST };
template <class _T, class... _A> __WJ_FN unique_ptr<_T> make_unique(_A &&...) __WJ_HOST
template <class _T, class... _A> __WJ_FN shared_ptr<_T> make_shared(_A &&...) __WJ_HOST
}

/* ==== __container ==== */
#include <warmjit/std/algorithm>
#include <warmjit/std/memory>
/* Defines a base class with the members that containers share. Each container header expands this
 * macro with its own __WJ_F and __WJ_BODY, so that an error names the right header. */
#define __WJ_CONTAINER(name) \
    template <class _T, int _Words, class _Inserted = _T *> struct name { \
        using value_type = _T; \
        using size_type = size_t; \
        using difference_type = ptrdiff_t; \
        using reference = _T &; \
        using const_reference = const _T &; \
        using pointer = _T *; \
        using const_pointer = const _T *; \
        using iterator = _T *; \
        using const_iterator = const _T *; \
        using allocator_type = allocator<_T>; \
        void *__room[_Words] = {}; \
        __WJ_FN constexpr name() {} \
        __WJ_FN constexpr name(initializer_list<_T>) {} \
        __WJ_FN constexpr explicit name(size_t) {} \
        template <class _A, class _B, class... _C> \
        __WJ_FN constexpr name(const _A &, const _B &, const _C &...) {} \
        __WJ_FN void push_back(const _T &) __WJ_BODY __WJ_FN _Inserted insert(const _T &) \
            __WJ_BODY \
        __WJ_FN _T &operator[](size_t) const __WJ_BODY \
        __WJ_F(_T *, begin) __WJ_F(_T *, end) __WJ_F(_T *, cbegin) __WJ_F(_T *, cend) \
        __WJ_F(_T *, rbegin) \
        __WJ_F(_T *, rend) __WJ_F(_T *, data) __WJ_F(_T &, at) __WJ_F(_T &, front) \
        __WJ_F(_T &, back) \
        __WJ_F(size_t, size) __WJ_F(size_t, max_size) __WJ_F(size_t, capacity) __WJ_F(bool, empty) \
        __WJ_F(void, clear) __WJ_F(void, reserve) __WJ_F(void, resize) __WJ_F(void, shrink_to_fit) \
        __WJ_F(void, assign) __WJ_F(void, swap) __WJ_F(_T *, erase) __WJ_F(_Inserted, insert) \
        __WJ_F(_Inserted, emplace) __WJ_F(_T &, emplace_back) __WJ_F(void, pop_back) \
        __WJ_F(void, push_front) \
        __WJ_F(void, pop_front) __WJ_F(void, push) __WJ_F(void, pop) __WJ_F(_T &, top) \
        __WJ_F(_T *, find) \
        __WJ_F(size_t, count) __WJ_F(bool, contains) __WJ_F(_T *, lower_bound) \
        __WJ_F(_T *, upper_bound) \
        __WJ_FN friend bool operator==(const name &, const name &) __WJ_BODY \
        __WJ_FN friend bool operator!=(const name &, const name &) __WJ_BODY \
        __WJ_FN friend bool operator<(const name &, const name &) __WJ_BODY \
    };
#define __WJ_SEQUENCE(name, base, words) \
    template <class _T, class = allocator<_T>, class = void> class name : public base<_T, words> \
    { public: using base<_T, words>::base; };

/* ==== vector deque list forward_list queue stack valarray ==== */
#include <warmjit/std/__container>
namespace std
{
#define __WJ_BODY __WJ_HOST
#define __WJ_F(result, name) __WJ_ANY(result, name) const __WJ_BODY
__WJ_CONTAINER(__sequence)
#undef __WJ_F
#undef __WJ_BODY
template <class _T, class _A = allocator<_T>> class vector : public __sequence<_T, 3>
{
  public:
    using allocator_type = _A;
    using __sequence<_T, 3>::__sequence;
};
__WJ_SEQUENCE(deque, __sequence, 10) __WJ_SEQUENCE(list, __sequence, 3)
__WJ_SEQUENCE(forward_list, __sequence, 1)
__WJ_SEQUENCE(queue, __sequence, 10) __WJ_SEQUENCE(stack, __sequence, 10)
__WJ_SEQUENCE(priority_queue, __sequence, 4) __WJ_SEQUENCE(valarray, __sequence, 2)
}

/* ==== map set unordered_map unordered_set flat_map flat_set ==== */
#include <warmjit/std/__container>
namespace std
{
#define __WJ_BODY __WJ_HOST
#define __WJ_F(result, name) __WJ_ANY(result, name) const __WJ_BODY
__WJ_CONTAINER(__keyed)
#undef __WJ_F
#undef __WJ_BODY
template <class _T, int _Words> using __set = __keyed<_T, _Words, pair<_T *, bool>>;
#define __WJ_SET(name, words) \
    template <class _K, class...> class name : public __set<_K, words> \
    { public: using key_type = _K; using __set<_K, words>::__keyed; };
#define __WJ_MAP(name, words) \
    template <class _K, class _V, class...> class name : public __set<pair<const _K, _V>, words> \
    { \
      public: \
        using key_type = _K; \
        using mapped_type = _V; \
        using __set<pair<const _K, _V>, words>::__keyed; \
        __WJ_FN _V &operator[](const _K &) __WJ_HOST __WJ_FN _V &at(const _K &) const __WJ_HOST \
    };
__WJ_SET(set, 6) __WJ_SET(multiset, 6) __WJ_SET(unordered_set, 7) __WJ_SET(unordered_multiset, 7)
__WJ_MAP(map, 6) __WJ_MAP(multimap, 6) __WJ_MAP(unordered_map, 7) __WJ_MAP(unordered_multimap, 7)
}

/* ==== string string_view ==== */
#include <warmjit/std/__container>
#include <warmjit/std/cctype>
#include <warmjit/std/cstring>
#include <warmjit/std/iosfwd>
namespace std
{
template <class _C> struct char_traits {
    using char_type = _C;
    using int_type = int;
    __WJ_STEPS static size_t length(const _C *__text)
    {
        size_t __length = 0;
        while (__text[__length])
            __length++;
        return __length;
    }
    __WJ_FN static constexpr int eof() { return -1; }
};
#define __WJ_BODY __WJ_HOST
#define __WJ_F(result, name) __WJ_ANY(result, name) const __WJ_BODY
__WJ_CONTAINER(__letters)
template <class _Self, class _C, int _Words> struct __text : __letters<_C, _Words> {
    static constexpr size_t npos = ~size_t(0);
    using __letters<_C, _Words>::__letters;
    __WJ_FN constexpr __text(const _C * = nullptr) {}
    __WJ_F(const _C *, c_str) __WJ_F(size_t, length) __WJ_F(_Self, substr) __WJ_F(int, compare)
    __WJ_F(size_t, find)
    __WJ_F(size_t, rfind) __WJ_F(size_t, find_first_of) __WJ_F(size_t, find_last_of)
    __WJ_F(size_t, find_first_not_of)
    __WJ_F(size_t, find_last_not_of) __WJ_F(bool, starts_with) __WJ_F(bool, ends_with)
    __WJ_F(_Self &, append)
    __WJ_F(_Self &, replace)
    template <class _T> __WJ_FN _Self &operator+=(const _T &) __WJ_BODY
    template <class _T> __WJ_FN _Self operator+(const _T &) const __WJ_BODY
    __WJ_FN friend _Self operator+(const _C *, const _Self &) __WJ_BODY
    __WJ_FN friend _Self operator+(_C, const _Self &) __WJ_BODY
    __WJ_FN friend bool operator==(const _Self &, const _Self &) __WJ_BODY
    __WJ_FN friend bool operator!=(const _Self &, const _Self &) __WJ_BODY
};
#undef __WJ_F
#undef __WJ_BODY
template <class _C, class = char_traits<_C>>
class basic_string_view : public __text<basic_string_view<_C>, _C, 2>
{ public: using __text<basic_string_view<_C>, _C, 2>::__text; };
template <class _C, class = char_traits<_C>, class = allocator<_C>>
class basic_string : public __text<basic_string<_C>, _C, 4>
{
  public:
    using __text<basic_string<_C>, _C, 4>::__text;
    basic_string() = default;
    __WJ_FN constexpr explicit basic_string(basic_string_view<_C>) {}
    __WJ_FN operator basic_string_view<_C>() const __WJ_HOST
};
using string = basic_string<char>;
using wstring = basic_string<wchar_t>;
using string_view = basic_string_view<char>;
__WJ_ANY(string, to_string) __WJ_HOST __WJ_ANY(int, stoi) __WJ_HOST __WJ_ANY(long, stol) __WJ_HOST
__WJ_ANY(long long, stoll) __WJ_HOST __WJ_ANY(unsigned long, stoul) __WJ_HOST
__WJ_ANY(float, stof) __WJ_HOST __WJ_ANY(double, stod) __WJ_HOST
}

/* ==== span mdspan ranges bitset ==== */
#include <warmjit/std/__container>
namespace std
{
#define __WJ_BODY __WJ_HOST
#define __WJ_F(result, name) __WJ_ANY(result, name) const __WJ_BODY
__WJ_CONTAINER(__viewed)
__WJ_CONSTANT size_t dynamic_extent = ~size_t(0);
template <class _T, size_t _N = dynamic_extent>
class span : public __viewed<_T, _N == dynamic_extent ? 2 : 1>
{
  public:
    using span::__viewed::__viewed;
    template <class _R, class = decltype(std::data(std::declval<_R &>()))>
    __WJ_FN constexpr span(_R &&) {}
    __WJ_F(span<_T>, first) __WJ_F(span<_T>, last) __WJ_F(span<_T>, subspan)
};
template <size_t _N> class bitset : public __viewed<bool, _N ? (_N + 63) / 64 : 1>
{
  public:
    __WJ_FN constexpr bitset(unsigned long long = 0) {}
    __WJ_F(bitset &, set) __WJ_F(bitset &, reset) __WJ_F(bitset &, flip) __WJ_F(bool, test)
    __WJ_F(bool, all)
    __WJ_F(bool, any) __WJ_F(bool, none) __WJ_F(unsigned long, to_ulong)
};
#undef __WJ_F
#undef __WJ_BODY
}

/* ==== optional variant any expected ==== */
#include <warmjit/std/utility>
namespace std
{
struct nullopt_t {};
__WJ_CONSTANT nullopt_t nullopt{};
template <class _T> class optional
{
    alignas(_T) char __room[sizeof(_T) + 1] = {};

  public:
    using value_type = _T;
    __WJ_FN constexpr optional(nullopt_t = {}) {}
    template <class _U = _T, class = enable_if_t<is_convertible<_U, _T>::value>>
    __WJ_FN constexpr optional(const _U &) {}
    __WJ_FN explicit operator bool() const __WJ_HOST
    __WJ_FN _T &operator*() const __WJ_HOST __WJ_FN _T *operator->() const __WJ_HOST
    __WJ_ANY(bool, has_value) const __WJ_HOST __WJ_ANY(_T &, value) const __WJ_HOST
    __WJ_ANY(_T, value_or) const __WJ_HOST
    __WJ_ANY(_T &, emplace) __WJ_HOST __WJ_ANY(void, reset) __WJ_HOST
};
struct monostate {};
template <class...> union __any_of {};
template <class _T, class... _Rest>
union __any_of<_T, _Rest...> { alignas(_T) char __first[sizeof(_T)]; __any_of<_Rest...> __rest; };
template <class... _T> class variant
{
    __any_of<_T...> __room = {};
    char __which = 0;

  public:
    template <class... _A> __WJ_FN constexpr variant(const _A &...) {}
    __WJ_ANY(size_t, index) const __WJ_HOST
};
template <class _T, class... _A> __WJ_FN _T &get(const variant<_A...> &) __WJ_HOST
template <class _T, class... _A> __WJ_FN bool holds_alternative(const variant<_A...> &) __WJ_HOST
__WJ_ANY(void, visit) __WJ_HOST
class any
{
    void *__room[2] = {};

  public:
    template <class... _A> __WJ_FN constexpr any(const _A &...) {}
    __WJ_ANY(bool, has_value) const __WJ_HOST __WJ_ANY(void, reset) __WJ_HOST
};
template <class _T> __WJ_FN _T any_cast(const any &) __WJ_HOST
}
