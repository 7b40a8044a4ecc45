/* Stand-ins, for --std-headers, for the streams, exceptions, clocks, threads and random numbers
 * that only the host has. Most functions accept any arguments, so that host code parses. A kernel
 * that calls such a function gets an error, from the body __WJ_HOST (see base.h).
 *
 * Each "====" line starts a part of the header that it names.
 * server/worker/tools/std_headers_text.c joins the parts into headers. */
// clang-format off

/* ==== iosfwd ==== */
#include <warmjit/std/cstddef>
namespace std
{
template <class> struct char_traits;
/* Before ROCm 7, hiprtc itself declares basic_istream and basic_ostream. */
#if !HIP_VERSION_MAJOR || HIP_VERSION_MAJOR >= 7
template <class _C, class = char_traits<_C>> class basic_istream;
template <class _C, class = char_traits<_C>> class basic_ostream;
#endif
template <class _C, class = char_traits<_C>> class basic_iostream;
template <class _C, class = char_traits<_C>> class basic_streambuf;
template <class _Base> class __opened;
class ios_base;
using ios = ios_base;
using istream = basic_istream<char>;
using ostream = basic_ostream<char>;
using iostream = basic_iostream<char>;
using streambuf = basic_streambuf<char>;
template <class _C, class _T = char_traits<_C>>
using basic_istringstream = __opened<basic_istream<_C, _T>>;
template <class _C, class _T = char_traits<_C>>
using basic_ostringstream = __opened<basic_ostream<_C, _T>>;
template <class _C, class _T = char_traits<_C>>
using basic_stringstream = __opened<basic_iostream<_C, _T>>;
using istringstream = __opened<istream>;
using ostringstream = __opened<ostream>;
using stringstream = __opened<iostream>;
template <class _Base> class __file;
using ifstream = __file<istream>;
using ofstream = __file<ostream>;
using fstream = __file<iostream>;
using streamsize = ptrdiff_t;
using streamoff = long;
using streampos = long;
}

/* ==== iostream ios istream ostream streambuf sstream fstream iomanip locale ==== */
/* ==== iostream strstream syncstream spanstream ==== */
#include <warmjit/std/string>
namespace std
{
#define __WJ_F(result, name) __WJ_ANY(result, name) const __WJ_HOST
class locale { public: __WJ_ANY(, locale) __WJ_HOST __WJ_ANY(static locale, classic) __WJ_HOST };
template <class, class> class basic_streambuf {};
class ios_base
{
  public:
    using fmtflags = int;
    using iostate = int;
    using openmode = int;
    enum : int {
        goodbit, badbit, eofbit, failbit, in, out, app, ate, binary, trunc, beg, cur, end,
            boolalpha, dec, hex,
        oct, fixed, scientific, floatfield, left, right, showpoint, showpos
    };
    __WJ_F(bool, good) __WJ_F(bool, bad) __WJ_F(bool, eof) __WJ_F(bool, fail) __WJ_F(void, clear)
    __WJ_F(void, setstate) __WJ_F(int, flags) __WJ_F(int, setf) __WJ_F(void, unsetf)
    __WJ_F(char, fill)
    __WJ_F(streamsize, precision) __WJ_F(streamsize, width) __WJ_F(ios_base &, copyfmt)
    __WJ_F(char, widen)
    __WJ_F(locale, imbue) __WJ_F(locale, getloc) __WJ_F(streambuf *, rdbuf)
    __WJ_FN explicit operator bool() const __WJ_HOST
};
#define __WJ_WRITES(_Self) \
    template <class _A> __WJ_FN _Self &operator<<(const _A &) __WJ_HOST \
    __WJ_F(_Self &, put) __WJ_F(_Self &, write) __WJ_F(_Self &, flush) __WJ_F(_Self &, seekp) \
    __WJ_F(long, tellp)
template <class _C, class _T>
class basic_ostream : public ios_base { public: __WJ_WRITES(basic_ostream) };
template <class _C, class _T> class basic_istream : public ios_base
{
  public:
    template <class _A> __WJ_FN basic_istream &operator>>(_A &) __WJ_HOST
    __WJ_F(int, get) __WJ_F(int, peek) __WJ_F(basic_istream &, getline)
    __WJ_F(basic_istream &, ignore)
    __WJ_F(basic_istream &, putback) __WJ_F(basic_istream &, unget) __WJ_F(basic_istream &, read)
    __WJ_F(basic_istream &, seekg) __WJ_F(long, tellg) __WJ_F(streamsize, gcount)
};
/* Device code cannot have virtual base classes. So basic_iostream derives only from basic_ostream,
 * and has a conversion to basic_istream. */
template <class _C, class _T> class basic_iostream : public basic_ostream<_C, _T>
{
  public:
    template <class _A> __WJ_FN basic_istream<_C, _T> &operator>>(_A &) __WJ_HOST
    __WJ_FN operator basic_istream<_C, _T> &() __WJ_HOST
};
template <class _Base>
class __opened : public _Base { public: __WJ_ANY(explicit, __opened) __WJ_HOST
__WJ_F(string, str) };
template <class _Base> class __file : public _Base
{ public: __WJ_ANY(explicit, __file) __WJ_HOST
__WJ_F(void, open) __WJ_F(void, close) __WJ_F(bool, is_open) };
#undef __WJ_F

static __device__ istream cin;
static __device__ ostream cout, cerr, clog;
__WJ_ANY(istream &, getline) __WJ_HOST
#define __WJ_F(name) __WJ_FN inline ios_base &name(ios_base &) __WJ_HOST
__WJ_F(endl) __WJ_F(ends) __WJ_F(flush) __WJ_F(ws) __WJ_F(boolalpha) __WJ_F(dec) __WJ_F(hex)
__WJ_F(oct) __WJ_F(fixed)
__WJ_F(scientific) __WJ_F(defaultfloat) __WJ_F(left) __WJ_F(right) __WJ_F(showpoint) __WJ_F(showpos)
#undef __WJ_F
__WJ_ANY(int, setw) __WJ_HOST __WJ_ANY(int, setfill) __WJ_HOST __WJ_ANY(int, setprecision) __WJ_HOST
}

/* ==== exception stdexcept system_error ==== */
#include <warmjit/std/new>
#include <warmjit/std/string>
namespace std
{
class exception
{
  public:
    __WJ_FN exception() __WJ_HOST
    __WJ_FN virtual ~exception() {}
    __WJ_FN virtual const char *what() const noexcept __WJ_HOST
};
#define __WJ_EXCEPTION(name, base) \
    class name : public base { public: __WJ_ANY(explicit, name) __WJ_HOST };
__WJ_EXCEPTION(bad_alloc, exception) __WJ_EXCEPTION(bad_cast, exception)
__WJ_EXCEPTION(logic_error, exception)
__WJ_EXCEPTION(domain_error, logic_error) __WJ_EXCEPTION(invalid_argument, logic_error)
__WJ_EXCEPTION(length_error, logic_error) __WJ_EXCEPTION(out_of_range, logic_error)
__WJ_EXCEPTION(runtime_error, exception) __WJ_EXCEPTION(overflow_error, runtime_error)
__WJ_EXCEPTION(range_error, runtime_error) __WJ_EXCEPTION(underflow_error, runtime_error)
__WJ_EXCEPTION(system_error, runtime_error)
class exception_ptr { void *__room = nullptr; };
class error_code { public: __WJ_ANY(int, value) const __WJ_HOST
__WJ_ANY(string, message) const __WJ_HOST };
__WJ_ANY(void, terminate) __WJ_HOST __WJ_ANY(exception_ptr, current_exception) __WJ_HOST
__WJ_ANY(void, rethrow_exception) __WJ_HOST
}

/* ==== typeinfo typeindex ==== */
#include <warmjit/std/cstddef>
namespace std
{
#ifdef __CUDACC_RTC__
#pragma define_type_info
#endif
class type_info
{
  public:
    __WJ_ANY(const char *, name) const __WJ_HOST __WJ_ANY(size_t, hash_code) const __WJ_HOST
    __WJ_FN bool operator==(const type_info &) const __WJ_HOST
    __WJ_FN bool operator!=(const type_info &) const __WJ_HOST
};
class type_index : public type_info { public: __WJ_FN type_index(const type_info &) __WJ_HOST };
}

/* ==== chrono ==== */
#include <warmjit/std/ctime>
#include <warmjit/std/ratio>
namespace std
{
namespace chrono
{
template <class _R, class _P = ratio<1>> class duration
{
    _R __room = 0;

  public:
    using rep = _R;
    using period = _P;
    template <class... _A> __WJ_FN constexpr duration(const _A &...) {}
    __WJ_FN _R count() const __WJ_HOST
    template <class _D> __WJ_FN duration operator+(const _D &) const __WJ_HOST
    template <class _D> __WJ_FN duration operator-(const _D &) const __WJ_HOST
    template <class _D> __WJ_FN duration &operator+=(const _D &) __WJ_HOST
    template <class _D> __WJ_FN bool operator<(const _D &) const __WJ_HOST
    __WJ_FN duration time_since_epoch() const __WJ_HOST
};
using nanoseconds = duration<long, nano>;
using microseconds = duration<long, micro>;
using milliseconds = duration<long, milli>;
using seconds = duration<long>;
using minutes = duration<long, ratio<60>>;
using hours = duration<long, ratio<3600>>;
template <class, class _D = nanoseconds> using time_point = _D;
#define __WJ_CLOCK(name) \
    struct name { using duration = nanoseconds; using time_point = duration; \
    __WJ_FN static duration now() __WJ_HOST };
__WJ_CLOCK(steady_clock) __WJ_CLOCK(system_clock) __WJ_CLOCK(high_resolution_clock)
template <class _D, class _From> __WJ_FN _D duration_cast(const _From &) __WJ_HOST
}
}

/* ==== thread mutex shared_mutex condition_variable future ==== */
/* ==== thread stop_token barrier latch semaphore threads.h ==== */
#include <warmjit/std/chrono>
#include <warmjit/std/memory>
namespace std
{
#define __WJ_F(result, name) __WJ_ANY(result, name) __WJ_HOST
class thread
{
  public:
    using id = unsigned long;
    __WJ_F(explicit, thread) __WJ_F(void, join) __WJ_F(void, detach) __WJ_F(bool, joinable)
    __WJ_F(id, get_id)
    __WJ_F(static unsigned, hardware_concurrency)
};
namespace this_thread { __WJ_F(thread::id, get_id) __WJ_F(void, sleep_for) __WJ_F(void, yield) }
struct __lockable { __WJ_F(void, lock) __WJ_F(void, unlock) __WJ_F(bool, try_lock) };
class mutex : public __lockable { long __room[5] = {}; };
class recursive_mutex : public mutex {};
class shared_mutex : public __lockable { long __room[7] = {}; };
#define __WJ_LOCK(name) \
    template <class _M> class name : public __lockable \
    { public: template <class... _A> __WJ_FN explicit name(_M &, _A &&...) __WJ_HOST };
__WJ_LOCK(lock_guard) __WJ_LOCK(unique_lock) __WJ_LOCK(shared_lock) __WJ_LOCK(scoped_lock)
class condition_variable
{
    long __room[6] = {};

  public:
    __WJ_F(void, wait) __WJ_F(void, notify_one) __WJ_F(void, notify_all)
};
struct once_flag { int __room = 0; };
__WJ_F(void, call_once)
template <class _T> class future { public: __WJ_F(_T, get) __WJ_F(void, wait) __WJ_F(bool, valid) };
template <class _T>
class promise { public: __WJ_F(future<_T>, get_future) __WJ_F(void, set_value) };
#undef __WJ_F
}

/* ==== random ==== */
#include <warmjit/std/cmath>
#include <warmjit/std/cstdint>
#include <warmjit/std/vector>
namespace std
{
template <class _T> struct __source {
    using result_type = _T;
    __WJ_ANY(_T, operator()) __WJ_HOST __WJ_ANY(void, seed) __WJ_HOST
    __WJ_ANY(void, discard) __WJ_HOST
    __WJ_ANY(static _T, min) __WJ_HOST __WJ_ANY(static _T, max) __WJ_HOST
};
#define __WJ_SOURCE(name, _T) \
    struct name : __source<_T> \
    { template <class... _A> __WJ_FN constexpr explicit name(const _A &...) {} };
__WJ_SOURCE(random_device, unsigned) __WJ_SOURCE(mt19937, unsigned long)
__WJ_SOURCE(mt19937_64, unsigned long)
__WJ_SOURCE(minstd_rand, unsigned long) __WJ_SOURCE(default_random_engine, unsigned long)
__WJ_SOURCE(bernoulli_distribution, bool)
template <class _T = int> __WJ_SOURCE(uniform_int_distribution, _T)
template <class _T = int> __WJ_SOURCE(poisson_distribution, _T)
template <class _T = double> __WJ_SOURCE(uniform_real_distribution, _T)
template <class _T = double> __WJ_SOURCE(normal_distribution, _T)
template <class _T = double> __WJ_SOURCE(exponential_distribution, _T)
template <class _T = double> __WJ_SOURCE(gamma_distribution, _T)
}

/* ==== format print charconv regex filesystem codecvt execution memory_resource ==== */
/* ==== format scoped_allocator source_location stacktrace coroutine generator ==== */
/* ==== format stdfloat stdbit.h stdckdint.h ==== */
/* These headers can be included, but declare only the few names below. */
#include <warmjit/std/string>
namespace std
{
__WJ_ANY(string, format) __WJ_HOST __WJ_ANY(void, print) __WJ_HOST __WJ_ANY(void, println) __WJ_HOST
class regex { public: __WJ_ANY(explicit, regex) __WJ_HOST };
__WJ_ANY(bool, regex_match) __WJ_HOST __WJ_ANY(bool, regex_search) __WJ_HOST
__WJ_ANY(string, regex_replace) __WJ_HOST
namespace filesystem
{
class path { public: __WJ_ANY(, path) __WJ_HOST __WJ_ANY(std::string, string) const __WJ_HOST };
__WJ_ANY(bool, exists) __WJ_HOST __WJ_ANY(bool, create_directories) __WJ_HOST
}
}
