// Prints the results of many standard library calls. The library is the host's, or with -DOURS the
// one that warmjit supplies to kernels.
#include <math.h>
#include <stdio.h>

#ifdef OURS
#define __device__
#define __threadfence_system() void()
#define atomicCAS __sync_val_compare_and_swap
#define __is_destructible(T) true
#define __is_nothrow_destructible(T) true
namespace std
{
using ptrdiff_t = long;
using ::size_t, ::atan2, ::copysign, ::cos, ::cosh, ::exp, ::fabs, ::hypot, ::log, ::sin,
    ::sinh, ::sqrt, ::tan, ::tanh;
using nullptr_t = decltype(nullptr);
}
#include <warmjit/std/__base>
#include <warmjit/std/array>
#include <warmjit/std/atomic>
#include <warmjit/std/complex>
#include <warmjit/std/numeric>
#include <warmjit/std/tuple>
#else
#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <complex>
#include <functional>
#include <numeric>
#include <tuple>
#endif

#define SHOW(...) printf("%s: %lld\n", #__VA_ARGS__, (long long)(__VA_ARGS__))
#define WHOLE a.begin(), a.end()
#define PLACE(...) SHOW((__VA_ARGS__) - a.begin())
#define AFTER(...) { auto a = given; __VA_ARGS__; SHOW(std::accumulate(WHOLE, 0LL, as_digits)); }

static long long as_digits(long long sum, int digit) { return 10 * sum + digit; }
static bool is_odd(int i) { return i % 2; }

static void algorithms(const std::array<int, 6> &given)
{
    auto a = given;
    PLACE(std::find(WHOLE, 3)), PLACE(std::find_if_not(WHOLE, is_odd));
    PLACE(std::min_element(WHOLE)), PLACE(std::max_element(WHOLE));
    PLACE(std::max_element(WHOLE, std::greater<>()));
    SHOW(std::count(WHOLE, 3)), SHOW(std::count_if(WHOLE, is_odd)), SHOW(std::is_sorted(WHOLE));
    SHOW(std::all_of(WHOLE, is_odd)), SHOW(std::any_of(WHOLE, is_odd)), SHOW(std::reduce(WHOLE));
    SHOW(std::inner_product(WHOLE, std::rbegin(a), 0)), SHOW(std::rend(a) - std::rbegin(a));
    SHOW(a < std::array{3, 3, 3, 3, 3, 3}), SHOW(a == std::array{3, 3, 3, 3, 3, 3});
    for (int i = 0; i < 6 && std::is_sorted(WHOLE); i++)
        PLACE(std::lower_bound(WHOLE, i)), PLACE(std::upper_bound(WHOLE, i)), SHOW(std::binary_search(WHOLE, i));
    AFTER(std::reverse(WHOLE)) AFTER(std::reverse(a.begin(), a.end() - 1)) AFTER(std::iota(WHOLE, 2))
    AFTER(std::fill(std::unique(WHOLE), a.end(), 0)) AFTER(std::fill(std::remove_if(WHOLE, is_odd), a.end(), 0))
    AFTER(std::copy_backward(a.begin(), a.end() - 2, a.end())) AFTER(std::partial_sum(WHOLE, a.begin()))
    AFTER(std::copy_if(given.begin(), given.end(), std::rbegin(a), is_odd))
    AFTER(std::transform(WHOLE, given.begin(), a.begin(), std::plus<int>()))
    AFTER(std::swap_ranges(a.begin(), a.begin() + 3, a.begin() + 3))
    AFTER(std::tie(a[1], std::ignore, a[0]) = std::tuple_cat(std::tuple(a[0]), std::pair(a[2], a[3])))
    SHOW(std::tuple(a[0], a[1]) <= std::tuple(a[2], a[3])), SHOW(std::apply(as_digits, std::pair(a[0], a[1])));
    SHOW(std::gcd(a[0] * 6, -a[5] * 4)), SHOW(std::lcm(-a[0] * 6, a[5] * 4));
}

template <class T> static void bits()
{
    for (T x : {T(0), T(1), T(6), T(0x50), T(0x7f)})
        SHOW(std::popcount(x)), SHOW(std::countl_zero(x)), SHOW(std::countr_zero(x)), SHOW(std::countr_one(x)),
            SHOW(std::countl_one(T(~x))), SHOW(std::bit_floor(x)), SHOW(std::bit_ceil(x)),
            SHOW(std::has_single_bit(x)), SHOW(std::rotl(x, 3)), SHOW(std::rotr(x, 70)), SHOW(std::rotl(x, 0));
    alignas(8) std::atomic<T> cells[3] = {1, 2, 3};
    T expected = 1;
    SHOW(cells[1].fetch_sub(3)), SHOW(cells[1]++), SHOW(cells[1] |= 5);
    SHOW(cells[1].compare_exchange_strong(expected, 9)), SHOW(cells[1].compare_exchange_strong(expected, 9));
    SHOW(cells[0].exchange(4)), SHOW(cells[0] + 10 * cells[1] + 100 * cells[2]);
}

#define NEAR(...) { std::complex<double> v = __VA_ARGS__; printf("%s: %.6g %.6g\n", #__VA_ARGS__, v.real(), v.imag()); }

static void complex_numbers(std::complex<double> z)
{
    std::complex<double> w(3e200, -4e200);
    NEAR(z * z - 2. * z + 1.) NEAR(w * z / w) NEAR(1. / z) NEAR(abs(w)) NEAR(arg(z)) NEAR(sqrt(z)) NEAR(exp(z))
    NEAR(log(z)) NEAR(log10(z)) NEAR(pow(z, 2.5)) NEAR(pow(2., z)) NEAR(sin(z)) NEAR(cos(z)) NEAR(tan(z))
    NEAR(sinh(z)) NEAR(cosh(z)) NEAR(tanh(z)) NEAR(asin(z)) NEAR(acos(z)) NEAR(atan(z)) NEAR(asinh(z))
    NEAR(acosh(z)) NEAR(atanh(z))
}

int main()
{
    algorithms({3, 1, 4, 1, 5, 4}), algorithms({0, 1, 1, 3, 3, 4}), algorithms({3, 3, 3, 3, 3, 3});
    bits<unsigned char>(), bits<unsigned short>(), bits<unsigned>(), bits<unsigned long long>();
    for (double x : {-2.5, -0.3, 0.4, 3.0})
        for (double y : {-1.5, 0.2})
            complex_numbers({x, y});
}
