/* What every header of --std-headers begins with. server/worker/tools/std_headers_text.c says how
 * this file is cut up. */
// clang-format off

/* ==== __base ==== */
/* For a function of several statements. */
#if __cplusplus >= 201402L
#define __WJ_STEPS __WJ_FN constexpr
#else
#define __WJ_STEPS __WJ_FN inline
#endif
/* Where __WJ_COMPARE has made == and <. */
#define __WJ_OTHER_COMPARISONS \
    __WJ_COMPARE(!=, !(__a == __b)) __WJ_COMPARE(>, __b < __a) \
    __WJ_COMPARE(<=, !(__b < __a)) __WJ_COMPARE(>=, !(__a < __b))
/* Before C++17, a using-declaration takes one name. */
#define __WJ_USE(name) using ::name;

#ifndef __clang__
/* These are no constants, but NVRTC has nothing better in every release. */
#define __WJ_INFINITY __int_as_float(0x7f800000)
#define __WJ_NAN __int_as_float(0x7fc00000)
#define __WJ_SIGNALING(suffix) __WJ_NAN
#else
#define __WJ_INFINITY __builtin_huge_valf()
#define __WJ_NAN __builtin_nanf("")
#define __WJ_SIGNALING(suffix) __builtin_nans##suffix("")
#endif

/* libCEED passes -Dint32_t=int, under which neither that typedef nor std::int32_t could be
 * written. */
#ifdef int32_t
typedef int32_t __wj_int32;
#undef int32_t
typedef __wj_int32 int32_t;
#endif

/* The body of a function that only the host has. Code that calls one parses, but a kernel that
 * reaches the call is left with this symbol undefined; see std_headers_hint.c. */
#define __WJ_ONLY_IN(header) { ::__wj_host_only_##header##_(); }
#define __WJ_DECLARE_ONLY_IN(header) \
    extern "C" { [[noreturn]] __WJ_FN void __wj_host_only_##header##_(); }
/* What precedes such a body, for a function or a member that takes any arguments. */
#define __WJ_ANY(result, name) template <class... _Any> __WJ_FN result name(_Any &&...)
