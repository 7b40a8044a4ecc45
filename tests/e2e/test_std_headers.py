"""Tests --std-headers, which supplies the standard C and C++ headers, with the real compilers."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from elf import EM_AMDGPU, EM_CUDA, Elf
from harness import PROGRAMS, ROOT, SUPPORT, kernel, run, sibling, write
from nvrtc import Request
from supplied import GFX90A, PTX, Supplied, includes
from wire import socket_path

pytestmark = pytest.mark.slow

MODERN = ("-std=c++17", "-Wno-unqualified-std-cast-call")
OWN = ROOT / "include/warmjit/device/std"
UNARY = """acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 fabs floor
lgamma log log10 log1p log2 logb nearbyint rint round sin sinh sqrt tan tanh tgamma trunc"""
BINARY = "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder"
PRELUDE = """
template <class A, class B> struct same { enum { value = 0 }; };
template <class A> struct same<A, A> { enum { value = 1 }; };
#define HOLDS(...) static_assert(__VA_ARGS__, #__VA_ARGS__);
#define IS(T, ...) HOLDS(same<T, decltype(__VA_ARGS__)>::value)
"""

# For each header, statements that need the header. Both compilers get these statements, which
# checks that warmjit's own <limits> and <type_traits> give the same answers as libcu++'s.
BOTH = {
    "cassert": "assert(same<int, int>::value == *p);",
    "cfloat": """HOLDS(FLT_MAX == 340282346638528859811704183484516925440.0 && DBL_MANT_DIG == 53)
        HOLDS(FLT_EPSILON * (1 << 23) == 1 && DBL_EPSILON * (1LL << 52) == 1)
        HOLDS(FLT_MIN * FLT_EPSILON == FLT_TRUE_MIN && DBL_MIN * DBL_MAX == 4 - 2 * DBL_EPSILON)""",
    "climits": "HOLDS(INT_MIN == -2147483648LL && UINT_MAX == ~0U && ULLONG_MAX == ~0ULL)",
    "cmath": "".join(
        f"IS(float, std::{f}(1.f)) IS(double, std::{f}(1)) *p += std::{f}f(*p);\n"
        for f in UNARY.split()
    )
    + "".join(
        f"IS(float, std::{f}(1.f, 1.f)) IS(double, std::{f}(1.f, 1.0)) IS(double, std::{f}(1, 1))\n"
        for f in BINARY.split()
    )
    + """*p += std::isnan(NAN) + std::isinf(HUGE_VAL) + std::abs(*p * M_PI) + std::fma(*p, 2, 1.f);
        *p += std::fpclassify(*p * 1.f) == FP_ZERO;
        { using namespace std; *p += sqrt(*p + 1.f); }""",
    "cstddef": """struct S { char c; int i; }; HOLDS(offsetof(S, i) == 4) IS(std::ptrdiff_t, p - p)
        IS(std::nullptr_t, nullptr) HOLDS(alignof(std::max_align_t) >= 8) *p = p == NULL;""",
    "cstdint": """HOLDS(sizeof(std::int16_t) == 2 && sizeof(uintptr_t) == sizeof p)
        HOLDS(std::uint8_t(-1) == UINT8_MAX && INT64_MIN == -INT64_MAX - 1 && int8_t(-1) < 0)
        IS(std::uint64_t, UINT64_C(1)) HOLDS(SIZE_MAX == ~size_t(0))""",
    "cstdio": 'std::printf("%d", EOF);',
    "cstdlib": """std::free(std::calloc(*p, 2)); *p = std::div(*p, 7).rem + std::abs(*p);
        if (*p == EXIT_FAILURE) std::abort();""",
    "cstring": 'std::memmove(p, p + 1, std::strlen((char *)p)); *p = strcmp((char *)p, "a");',
    "algorithm": "HOLDS(std::clamp(9, 1, 5) == 5 && std::min(1, 2) == 1 && std::max(1, 2) == 2)",
    "initializer_list": "std::initializer_list<int> list{1, 2}; for (int i : list) *p += i;",
    "limits": """using F = std::numeric_limits<float>; using D = std::numeric_limits<const double>;
        using I = std::numeric_limits<long long>; using U = std::numeric_limits<unsigned char>;
        HOLDS(F::digits == 24 && F::lowest() == -F::max())
        HOLDS(D::max_digits10 == 17 && D::epsilon() * (1LL << 52) == 1 && D::has_quiet_NaN)
        HOLDS(I::min() == -9223372036854775807 - 1 && I::digits10 == 18 && I::is_signed)
        HOLDS(U::max() == 255 && U::lowest() == 0 && U::is_modulo && U::digits == 8)
        *p = F::infinity() > *p;
        HOLDS(std::numeric_limits<bool>::max() && !std::numeric_limits<int *>::is_specialized)""",
    "new": "new (p) int(3);",
    "type_traits": """enum E : short {}; struct Fixed { const int i; };
        HOLDS(std::is_integral<const char16_t>::value && !std::is_integral_v<E>)
        HOLDS(std::is_floating_point_v<volatile float> && std::is_signed_v<const int>)
        HOLDS(std::is_same_v<std::decay_t<const int (&)[2]>, const int *>)
        HOLDS(std::is_same_v<std::common_type_t<char, long, float>, float>)
        HOLDS(std::is_same_v<std::make_unsigned_t<std::underlying_type_t<E>>, unsigned short>)
        HOLDS(std::is_trivially_copy_constructible_v<Fixed> && !std::is_copy_assignable_v<Fixed>)
        HOLDS(std::conjunction_v<std::is_pointer<int *>, std::negation<std::is_class<E>>>)
        HOLDS(std::rank_v<int[2][3]> == 2 && std::extent_v<int[2][3], 1> == 3)
        IS(int &&, std::declval<std::enable_if_t<std::is_convertible_v<E, int>, int>>())""",
    "utility": """HOLDS(std::make_pair(1, 2.5) < std::make_pair(1, 3.5))
        IS(int &&, std::move(*p)) IS(int &, std::forward<int &>(*p))
        HOLDS(same<std::make_index_sequence<2>, std::index_sequence<0, 1>>::value)
        std::swap(p[0], p[1]); { using namespace std; p[2] = exchange(*p, p[3]); }""",
}
BOTH |= {
    "atomic": """std::atomic_ref<int>(*p).fetch_add(2); auto *flag = (std::atomic<bool> *)p;
        bool old = true; *p = flag->compare_exchange_strong(old, false)
        + ++*(std::atomic_ullong *)p;""",
    "bit": """HOLDS(std::popcount(0xf0u) == 4 && std::countl_zero(1ull) == 63
    && std::bit_ceil(5u) == 8)
        HOLDS(std::countr_zero((unsigned char)0) == 8 && std::rotr(3u, 1) == 0x80000001)
        *p = std::bit_cast<int>(*p * 1.f);""",
    "cinttypes": 'printf("%" PRId64, std::int64_t(*p));',
    "array": """std::array<int, 2> a{{*p, 2}}; *p = std::get<0>(a) + *std::begin(a);
        HOLDS(std::tuple_size<decltype(a)>::value == 2)""",
    "complex": """std::complex<float> z(*p, 1); IS(float, std::abs(z)) IS(float, std::abs(1.f))
        *p = std::real(std::pow(std::exp(z), 2.f));
        { using namespace std; *p += norm(sqrt(z)); }""",
    "functional": "*p = std::invoke(std::plus<>(), std::ref(*p).get(), 1);",
    "iterator": "*p = *std::make_reverse_iterator(std::next(p, std::distance(p, p + 2)));",
    "numeric": "std::iota(p, p + 4, std::gcd(*p, 6)); *p = std::accumulate(p, p + 4, 0);",
    "tuple": """auto [i, f] = std::make_tuple(*p, 2.f);
        std::tie(p[1], std::ignore) = std::tuple(i, f);
        IS(float &&, std::get<1>(std::tuple<int, std::tuple_element_t<0, std::tuple<float>>>()))""",
    "algorithm": BOTH["algorithm"]
    + """std::move(p, p + 2, p + 4); std::fill(p, p + 2, std::max({1, 2, *p}));
        { using namespace std; *p = move(p[1]) + max(*p, 1); }
        *p = *std::lower_bound(p, std::max_element(p, p + 9), 3);""",
}
HIP_RUNTIME = """assert(*p < INT_MAX); *p = std::min<int>(hipThreadIdx_x, HIP_VERSION) + strlen("");
    hipStream_t stream = nullptr; *p += !stream + hipSuccess;"""
USES = {"nvrtc": BOTH, "hiprtc": BOTH | {"hip/hip_runtime.h": HIP_RUNTIME}}
C_SPELLINGS = {name: f"{name[1:]}.h" for name in BOTH if name[0] == "c" and name != "complex"}
TWINS = [name for name in USES["nvrtc"] if name not in ("cinttypes", "cstdio", "algorithm", "new")]


def using(names, statements, after="", options=PTX):
    body = "".join(f"{{\n{text}\n}}" for text in statements)
    return Request(f"{names}{PRELUDE}__global__ void k(int *p) {{{body}}}\n{after}", options)


@pytest.mark.parametrize("name", USES["nvrtc"])
def test_each_alone_and_then_its_twin(std, name):
    twin = includes([name], "cuda/std/") if name in TWINS else ""
    std.ptx(using(includes([name]), [USES["nvrtc"][name]], twin))


@pytest.mark.parametrize("name", USES["hiprtc"])
def test_each_alone_on_hiprtc(std_hip, name):
    std_hip.ptx(using(includes([name]), [USES["hiprtc"][name]], options=(*GFX90A, *MODERN)))


@pytest.mark.parametrize("name", C_SPELLINGS)
def test_each_c_spelling_alone(std, name):
    std.ptx(using(includes([C_SPELLINGS[name]]), [BOTH[name]]))


def test_all_together_after_their_twins(std):
    names = includes(TWINS, "cuda/std/") + includes([*C_SPELLINGS.values(), *USES["nvrtc"]])
    std.ptx(using(f"{names}using namespace std;", USES["nvrtc"].values()))


def test_all_together_before_their_twins_and_the_toolkits_libraries(std):
    libraries = ["thrust/iterator/counting_iterator.h", "cub/block/block_reduce.cuh"]
    after = f"""{includes(TWINS, "cuda/std/")}{includes(libraries)}
    template <> struct std::numeric_limits<int2> {{ static constexpr int digits = 62; }};
    HOLDS(std::numeric_limits<const int2>::digits == 62)
    __global__ void sum(int *p) {{
        using Reduce = cub::BlockReduce<int, 128>;
        __shared__ Reduce::TempStorage storage;
        *p = Reduce(storage).Sum(thrust::counting_iterator<int>(7001)[threadIdx.x]);
    }}"""
    names = includes(reversed(USES["nvrtc"]))
    ptx = std.ptx(using(names, USES["nvrtc"].values(), after, (*PTX, "-std=c++20")))
    assert b"7001" in ptx and b"bar.sync" in ptx


def test_curand(std, toolkit):
    if not (toolkit / "include/curand_kernel.h").exists():
        pytest.skip("this toolkit has no cuRAND")
    use = "curandStatePhilox4_32_10_t s; curand_init(*p, 0, 0, &s); *p = curand_normal(&s);"
    assert b"mul.hi" in std.ptx(using(includes(["curand_kernel.h"]), [use]))


def test_all_together_on_hiprtc(std_hip):
    names = includes([*C_SPELLINGS.values(), *USES["hiprtc"]]) + "using namespace std;"
    std_hip.ptx(using(names, USES["hiprtc"].values(), options=(*GFX90A, *MODERN, "-std=c++20")))


@pytest.mark.parametrize(
    ("compiler", "names", "options"), [("std", "nvrtc", PTX), ("std_hip", "hiprtc", GFX90A)]
)
def test_the_callers_macros_leave_them_alone(request, compiler, names, options):
    """A caller may pass -DN=1024, so the headers may use only standard and reserved names."""
    common = "A B C D F I N T U V Z In Out"
    if names == "hiprtc":  # not for NVRTC, since NVIDIA's own headers use these names
        common += " a b c i x block done from left length limit low to"
    macros = "".join(f"#define {name} 5\n" for name in common.split())
    request.getfixturevalue(compiler).ptx(Request(macros + includes(USES[names]), options))


STANDARD = """algorithm any array atomic barrier bit bitset charconv chrono codecvt compare complex
concepts condition_variable coroutine deque exception execution expected filesystem flat_map
flat_set format forward_list fstream functional future generator initializer_list iomanip ios iosfwd
iostream istream iterator latch limits list locale map mdspan memory memory_resource mutex new
numbers numeric optional ostream print queue random ranges ratio regex scoped_allocator
semaphore set
shared_mutex source_location span spanstream sstream stack stacktrace stdexcept stdfloat stop_token
streambuf string string_view strstream syncstream system_error thread tuple type_traits typeindex
typeinfo unordered_map unordered_set utility valarray variant vector version stdatomic.h stdbit.h
stdckdint.h stdnoreturn.h threads.h"""
OF_C = """assert complex ctype errno fenv float inttypes iso646 limits locale math setjmp
signal stdalign
stdarg stdbool stddef stdint stdio stdlib string tgmath time uchar wchar wctype"""
EVERY = [*STANDARD.split(), *(form for name in OF_C.split() for form in (f"c{name}", f"{name}.h"))]
# For each POSIX header, statements that a kernel can also use under nvcc.
OF_POSIX = {
    "memory.h": "memset(p, 0, 4); memcpy(p + 1, p, 4);",
    "malloc.h": "free(malloc(*p));",
    "alloca.h": "IS(void *, alloca(8))",
    "sys/types.h": """IS(char *, caddr_t()) IS(long, loff_t()) IS(long, register_t())
        IS(long, ssize_t()) IS(long, off_t()) IS(int, pid_t()) IS(unsigned, uint())
        IS(unsigned long, ulong()) IS(unsigned short, ushort()) IS(unsigned char, u_char())
        HOLDS(sizeof(u_int64_t) == 8 && sizeof(int32_t) == 4 && sizeof(time_t) == 8)""",
    "endian.h": "HOLDS(BYTE_ORDER == LITTLE_ENDIAN && __BYTE_ORDER != __BIG_ENDIAN)",
    "sys/param.h": """HOLDS(MIN(1, 2) == 1 && MAX(1, 2) == 2 && howmany(9, 4) == 3 && NBBY == 8)
        HOLDS(roundup(9, 4) == 12 && powerof2(8) && !powerof2(6))""",
    "unistd.h": "HOLDS(STDERR_FILENO == 2 && R_OK == 4 && _SC_PAGESIZE == 30) *p = ssize_t(1);",
    "fcntl.h": "HOLDS((O_RDWR | O_CREAT | O_TRUNC) == 01102)",
    "sys/time.h": "timeval t = {1, 2}; HOLDS(sizeof t == 16) *p = t.tv_usec;",
    "sys/mman.h": "HOLDS((PROT_WRITE | MAP_ANONYMOUS) == 0x22)",
    "pthread.h": "HOLDS(sizeof(pthread_t) == 8 && sizeof(pthread_cond_t) == 48)",
    "sys/stat.h": "*p = mode_t(1);",
    "strings.h": "*p = size_t(1);",
}
MORE_POSIX = """arpa/inet.h byteswap.h dirent.h dlfcn.h execinfo.h getopt.h libgen.h netdb.h
netinet/in.h pwd.h sched.h semaphore.h sys/file.h sys/ioctl.h sys/resource.h sys/select.h
sys/socket.h sys/syscall.h sys/sysinfo.h sys/timeb.h sys/times.h sys/uio.h sys/utsname.h sys/wait.h
syslog.h termios.h"""
EVERY += [*OF_POSIX, *MORE_POSIX.split()]
# Statements that need no more than C++11.
BASIC = """HOLDS(std::is_same<std::make_unsigned<std::int32_t>::type, std::uint32_t>::value)
    HOLDS(std::numeric_limits<short>::max() == SHRT_MAX && std::min(2, 1) == 1 && FLT_DIG == 6)
    std::array<int32_t, 2> a{{*p, 2}}; std::swap(a[0], p[1]); std::fill(p, p + 2, a.back());
    std::tie(p[1], p[2]) = std::make_pair(std::sqrt(*p), std::strlen((char *)p));
    *p = std::get<1>(std::make_tuple(1, std::isnan(*p * INFINITY)))
    + std::abs(std::complex<float>(*p, 1));"""
CONCEPTS = """HOLDS(std::integral<char> && !std::floating_point<int> && std::same_as<int, int>)
    HOLDS(std::regular<int> && std::convertible_to<int, long>
    && std::predicate<std::less<>, int, int>)
    struct S { int i; auto operator<=>(const S &) const = default; };
    HOLDS(S{1} < S{2} && std::numbers::pi_v<float> > 3)"""


def test_every_release_has_every_header(std, nvrtc_with_headers):
    """Each release compiles in its default C++ dialect."""
    std.ptx(using(includes(EVERY), BOTH.values()), nvrtc_with_headers)


@pytest.mark.parametrize("dialect", ["c++11", "c++14", "c++17"])
def test_the_basic_ones_in_each_dialect_and_as_libceed_asks(std, nvrtc_with_headers, dialect):
    options = (*PTX, f"-std={dialect}", "-Dint32_t=int")
    std.ptx(using(includes(EVERY), [BASIC], options=options), nvrtc_with_headers)


@pytest.mark.parametrize("dialect", ["c++11", "c++14"])
def test_the_basic_ones_on_hiprtc(std_hip, dialect):
    std_hip.ptx(using(includes(EVERY), [BASIC], options=(*GFX90A, f"-std={dialect}")))


@pytest.mark.parametrize(("compiler", "options"), [("std", PTX), ("std_hip", GFX90A)])
def test_concepts_and_comparisons(request, compiler, options):
    asked = using(includes(EVERY), [CONCEPTS], options=(*options, "-std=c++20"))
    request.getfixturevalue(compiler).ptx(asked)


@pytest.mark.parametrize("name", OF_POSIX)
def test_each_posix_header_alone(std, name):
    std.ptx(using(includes([name]), [OF_POSIX[name]]))


def test_posix_headers_are_as_the_hosts_on_both_vendors(std, std_hip, nvcc, tmp_path):
    names = includes([*OF_POSIX, *MORE_POSIX.split()])
    source = write(tmp_path / "k.cu", using(names, OF_POSIX.values()).source)
    nvcc(source, tmp_path / "k.ptx", "-ptx")
    swaps = """HOLDS(bswap_64(0x0102030405060708) == 0x0807060504030201 && htobe16(0x102) == 0x201)
        HOLDS(be32toh(1) == 1 << 24 && le32toh(5) == 5)"""
    std.ptx(using(names, [*OF_POSIX.values(), swaps]))
    std_hip.ptx(using(names, [*OF_POSIX.values(), swaps], options=GFX90A))


def test_each_header_needs_no_other(std):
    """Compiles each header alone, in C++14 and without libcu++ for speed.

    Preprocessing would not reveal a missing declaration.
    """
    homes = re.findall(
        r"^/\* ==== (?!hip/|thrust/)([a-z][\w./]*) ",
        "".join(map(Path.read_text, OWN.glob("*.h"))),
        re.M,
    )
    assert len(set(homes)) > 40
    for name in set(homes):
        std.ptx(Request(includes([name]), (*PTX, "-std=c++14")))


@pytest.mark.parametrize(
    ("header", "use"),
    [
        ("vector", "std::vector<int> v(3); *p = v.size();"),
        ("iostream", "std::cout << *p << std::endl;"),
        ("string", "*p = std::to_string(*p)[0];"),
        ("algorithm", "std::sort(p, p + 2);"),
        ("cstdlib", "*p = rand();"),
        ("sys/time.h", "timeval t; gettimeofday(&t, nullptr); *p = t.tv_sec;"),
    ],
)
def test_what_only_the_host_has_is_an_error_in_a_kernel(std, std_hip, header, use):
    source = f"#include <{header}>\n__device__ inline void f(int *p) {{ {use} }}\n"
    source += "__global__ void k(int *p) { USE }\n"
    ways = (
        (std, "sm_80"),
        (std, "compute_80"),
        (std_hip, "gfx90a"),
        (std_hip, "gfx90a", "--emit=bitcode"),
    )
    for warmjit, *way in ways:
        command = (
            "compile",
            write(warmjit.directory / "k.cu", source),
            "--std-headers",
            "--arch",
            *way,
        )
        warmjit.run(*command, "-DUSE=")
        assert f"of <{header}>" in warmjit.json(*command, "-DUSE=f(p);", status=1)["message"]


def test_what_the_host_has_takes_the_same_room(std, tmp_path):
    types = "string vector<int> deque<int> list<int> map<int,int> unordered_set<int> string_view"
    types += " function<void()> unique_ptr<int> shared_ptr<int> optional<double> variant<char,long>"
    types += " any span<int> bitset<65> mutex"
    names = includes(
        [
            "cstdio",
            "any",
            "bitset",
            "deque",
            "functional",
            "list",
            "map",
            "memory",
            "mutex",
            "optional",
            "span",
            "string",
            "unordered_set",
            "variant",
            "vector",
        ]
    )
    prints = "".join(
        f'printf("HOLDS(sizeof(std::{t}) == %zu)", sizeof(std::{t}));' for t in types.split()
    )
    run(
        "c++",
        "-std=c++20",
        write(tmp_path / "s.cc", f"{names}int main() {{ {prints} }}"),
        "-o",
        tmp_path / "s",
    )
    std.ptx(using(names, [run(tmp_path / "s")]))


def test_our_own_library_agrees_with_the_hosts(tmp_path):
    """Runs one program on the CPU with each library. warmjit's is assembled as for hiprtc."""
    for file in ("base", "hiprtc", "own_traits", "own_utilities", "own_algorithms", "own_numbers"):
        _, *parts = re.split(r"/\* ==== (\S+) .*", (OWN / f"{file}.h").read_text())
        for name, text in zip(parts[::2], parts[1::2], strict=True):
            path = tmp_path / "warmjit/std" / name
            write(path, (path.read_text() if path.exists() else "#pragma once\n") + text)
    for name in ("cmath", "cstdint"):  # the program has the host's C library
        write(tmp_path / "warmjit/std" / name, "")
    printed = []
    for options in (("-DOURS", "-nostdinc++", f"-I{tmp_path}"), ()):
        run(
            "clang++-14",
            "-std=c++20",
            "-w",
            *options,
            PROGRAMS / "library_results.cc",
            "-o",
            tmp_path / "p",
        )
        printed.append(run(tmp_path / "p").splitlines())
    assert len(printed[1]) > 500 and printed[0] == printed[1]


def test_the_traits_for_a_hiprtc_that_has_none(std_hip):
    options = ("--hiprtc-no-builtin-header", "-UHIP_VERSION_MAJOR", "-DHIP_VERSION_MAJOR=7")
    names = "#define __global__ __attribute__((device))\ntypedef __SIZE_TYPE__ size_t;\n"
    names += includes(["limits"])
    std_hip.ptx(using(names, [BOTH["limits"], BOTH["type_traits"]], options=(*GFX90A, *options)))


def test_infinity_is_a_constant_with_a_recent_compiler(std, std_hip):
    holds = "HOLDS(std::numeric_limits<float>::infinity() > FLT_MAX && INFINITY > DBL_MAX)"
    for warmjit, options in ((std, PTX), (std_hip, GFX90A)):
        warmjit.ptx(using(includes(["cfloat", "cmath", "limits"]), [holds], options=options))


def test_ndebug_is_heeded_at_each_inclusion(std):
    prefix = "#include <assert.h>\n#define NDEBUG\n#include <cassert>"
    assert b"__assertfail" not in std.ptx(kernel("1; assert(p[1])", prefix, options=PTX))
    request = kernel("1; assert(p[1])", "#undef NDEBUG\n#include <cassert>")
    assert b"__assertfail" in std.ptx(replace(request, options=(*PTX, "-DNDEBUG")))


def test_the_string_functions_agree_with_libcs(tmp_path):
    text = (ROOT / "include/warmjit/device/std/c.h").read_text()
    functions = text.partition("string.h ==== */")[2].partition(">\n")[2].partition("namespace")[0]
    program = f"""#include <assert.h>\n#include <string.h>\n#define __device__
    namespace ours {{ {functions} }}
    #define SAME(call) assert(ours::call == ::call);
    #define SIGN(call) assert((ours::call > 0) == (::call > 0) && !ours::call == !::call);
    #define WRITES(call) {{ char to[16] = "uvwxyz", ours[16]; assert(ours::call); \\
        memcpy(ours, to, 16); strncpy(to, "uvwxyz", 16); ::call; assert(!memcmp(ours, to, 16)); }}
    int main() {{
        const char texts[][8] = {{"", "a", "ab", "abab", "ba", "a\\377"}};
        for (auto a : texts) for (auto b : texts) for (size_t n = 0; n < 5; n++) {{
            SAME(strlen(a)) SAME(strchr(a, *b)) SAME(strrchr(a, *b)) SAME(strstr(a, b))
            SAME(memchr(a, b[1], n)) SIGN(strcmp(a, b)) SIGN(strncmp(a, b, n)) SIGN(memcmp(a, b, n))
            WRITES(strcpy(to, a)) WRITES(strncpy(to, a, n)) WRITES(strcat(to, a))
            WRITES(memmove(to + 2, to + n, 4))
        }}
    }}"""
    subprocess.run(["c++", write(tmp_path / "s.cc", program), "-o", tmp_path / "s"], check=True)
    subprocess.run([tmp_path / "s"], check=True)


@pytest.mark.parametrize("compiler", ["std", "std_hip"])
def test_the_callers_own_headers_win(request, tmp_path, compiler):
    warmjit = request.getfixturevalue(compiler)
    write(tmp_path / "inc/cstddef", "#define ON_PATH 1\n")
    write(tmp_path / "lib/all.h", '#include "string.h"\n')
    write(tmp_path / "lib/string.h", "#include <string.h>\n#define BESIDE 1\n")
    names = includes(["cstddef", "limits", "cfloat"]) + f'#include "{tmp_path}/lib/all.h"\n'
    options = (*(PTX if compiler == "std" else GFX90A), "-I", "inc")
    question = replace(
        using(names, ['HOLDS(ON_PATH + IN_MEMORY + BESIDE == 3) *p = strlen("") + FLT_DIG;']),
        options=options,
        headers=(("limits", "#define IN_MEMORY 1\n"),),
        cwd=tmp_path,
    )
    warmjit.ptx(question)
    assert warmjit.compile(question).cache == "hit"
    write(tmp_path / "inc/cfloat", "#error a newcomer\n")
    assert b"a newcomer" in warmjit.compile(question).log


@pytest.mark.parametrize("release", ["installed", "13.5"])
def test_no_path_of_warmjits_is_in_the_output_or_the_manifest(
    build, tmp_path, releases, release, toolkit
):
    options = ("-arch=sm_80", "-G", f"-I{toolkit}/include", f"-I{toolkit}/include/cccl")
    request = kernel("strlen((char *)p)", includes(["string.h"]), options=options)
    moved = tmp_path / "moved"
    shutil.copytree(build / "bin", moved / "bin")
    shutil.copy(build / "CMakeCache.txt", moved)
    answers = []
    for index, place in enumerate((build, moved)):
        (tmp_path / str(index)).mkdir()
        warmjit = Supplied(place, tmp_path / str(index), releases(release).path)
        try:
            answers.append(warmjit.compile(request))
            if place == build:
                warmjit.run("export", tmp_path / "bundle")
            else:
                warmjit.run("clear")
                warmjit.run("import", tmp_path / "bundle")
                assert warmjit.compile(request).cache == "hit"
        finally:
            warmjit.close()
        scratch = os.path.basename(socket_path(warmjit.cache)).removesuffix(".sock")
        assert answers[-1].status == 0, answers[-1].log
        assert scratch.encode() not in answers[-1].outputs["cubin"]
    assert answers[0] == answers[1] and b"warmjit/std" in answers[0].outputs["cubin"]


def test_kernels_share_a_snapshot(build, tmp_path, installed, std):
    warmjit = Supplied(build, tmp_path, installed.path)
    request = kernel(
        "INT8_MAX", f"{includes(['cstdint'])}struct PastTheCut;\n{includes(['string.h'])}"
    )
    try:
        assert warmjit.warm_snapshot(request) == std.compile(sibling(request, "second"))
    finally:
        warmjit.close()


# For each layout of toolkit, the directories of NVRTC, of libcu++ and of the runtime's headers.
LAYOUTS = {
    "installer 12": ("lib64", "include", "include"),
    "wheel 13": ("nvidia/cu13/lib", "nvidia/cu13/include/cccl", "nvidia/cu13/include"),
    "wheel 12": ("cuda_nvrtc/lib", "cuda_cccl/include", "cuda_runtime/include"),
    "conda": ("lib", "targets/{0}-linux/include/cccl", "targets/{0}-linux/include"),
    "debian": ("lib/{1}-linux-gnu", "include", "include"),
}


def test_each_toolkit_is_found_beside_its_own_library(build, tmp_path, releases):
    """Every layout links to the same NVRTC, whose real directory has no headers."""
    nvrtc, machine = releases("12.9"), os.uname().machine
    warmjit = Supplied(build, tmp_path, nvrtc.path, SNAPSHOT_SIZE=0)
    source = kernel(
        "INT_MAX + HALF", includes(["climits", "cuda/std/climits", "cuda_fp16.h"])
    ).source
    request = Request(source, PTX)
    try:
        for number, (layout, folders) in enumerate(LAYOUTS.items(), 7001):
            names = ("sbsa" if machine == "aarch64" else machine, machine)
            lib, cccl, runtime = (tmp_path / layout / name.format(*names) for name in folders)
            lib.mkdir(parents=True)
            (lib / nvrtc.path.name).symlink_to(nvrtc.path)
            if layout == "wheel 13":
                write(tmp_path / "k.cu", source)
                command = ("compile", "k.cu", "--std-headers", "--arch", "sm_80")
                env = {"WARMJIT_NVRTC": str(lib / nvrtc.path.name)}
                said = warmjit.run(*command, env=env, status=1).stderr
                assert f"<cuda/std/climits>, which is not installed with {lib}" in said
                assert "nvidia-cuda-cccl" in said
                write(tmp_path / "k.cu", includes(["cuda_runtime.h"]))
                said = warmjit.run("compile", "k.cu", "--arch", "sm_80", env=env, status=1).stderr
                assert "(the wheel is nvidia-cuda-runtime), or name its directory with -I" in said
                assert warmjit.compile(request, lib / nvrtc.path.name).status == 6
            write(cccl / "cuda/std/version", "")
            write(cccl / "cuda/std/climits", f"#define INT_MAX {number}\n")
            write(runtime / "cuda_fp16.h", "#define HALF 10000\n")
            write(runtime / "climits", "#error the host's\n")
            assert str(number + 10000).encode() in warmjit.ptx(request, lib / nvrtc.path.name)
    finally:
        warmjit.close()


def test_a_link_to_the_library_leads_to_its_toolkit(std, installed, tmp_path):
    (tmp_path / installed.path.name).symlink_to(installed.path)
    request = kernel("INT_MAX", includes(["climits"]), options=PTX)
    assert b"2147483647" in std.ptx(request, tmp_path / installed.path.name)


def test_they_come_without_a_daemon_too(std):
    write(std.directory / "k.cu", kernel("INT_MAX", includes(["climits"])).source)
    command = ("compile", "k.cu", "--std-headers", "--arch", "compute_80", "-o", "-")
    assert "2147483647" in std.run(*command, env={"WARMJIT_DISABLE": "1"}).stdout


def test_an_unmodified_program_gets_them_by_a_variable(std, installed):
    script = f"""import sys; sys.path[0] = {str(SUPPORT)!r}
from nvrtc import *
answer = Nvrtc(Path({str(installed.path.parent)!r})).compile(Request(sys.argv[1]))
print(answer.status, answer.log, b"65535" in answer.outputs.get("ptx", b""))"""
    request = kernel("UINT16_MAX", includes(["stdint.h"]))
    command = ("run", "--", sys.executable, "-c", script, request.source)
    plain = std.run(*command, env=std.shim_env).stdout
    assert plain == f"6 {installed.compile(request).log} False\n"
    supplied = std.run(*command, env=std.shim_env | {"WARMJIT_STD_HEADERS": "1"}).stdout
    assert supplied == "0 b'' True\n"


@pytest.mark.parametrize(
    ("compiler", "arch", "machine"), [("std", "sm_90", EM_CUDA), ("std_hip", "gfx90a", EM_AMDGPU)]
)
def test_the_example(request, tmp_path, compiler, arch, machine):
    example = ROOT / "examples/std_headers.cu"
    command = ("compile", example, "--std-headers", "--arch", arch, "-o", tmp_path / "out")
    assert request.getfixturevalue(compiler).run(*command).stderr == ""
    elf = Elf.parse((tmp_path / "out").read_bytes())
    assert elf.machine == machine and "quantize" in elf.defined
