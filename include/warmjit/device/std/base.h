/* Macros that every header of --std-headers includes first. nvrtc.h and hiprtc.h add the macros
 * that depend on the compiler, such as __WJ_FN, which marks a function for both host and device.
 *
 * Each "====" line starts a part of the header that it names.
 * server/worker/tools/std_headers_text.c joins the parts into headers. */
// clang-format off

/* ==== __base ==== */
/* Marks a function of several statements, which can be constexpr only from C++14 on. */
#if __cplusplus >= 201402L
#define __WJ_STEPS __WJ_FN constexpr
#else
#define __WJ_STEPS __WJ_FN inline
#endif
/* Defines !=, >, <= and >= in terms of == and <. First define __WJ_COMPARE(op, result) to generate
 * an operator on __a and __b, and use that macro for == and <. */
#define __WJ_OTHER_COMPARISONS \
    __WJ_COMPARE(!=, !(__a == __b)) __WJ_COMPARE(>, __b < __a) \
    __WJ_COMPARE(<=, !(__b < __a)) __WJ_COMPARE(>=, !(__a < __b))
/* Brings a global name into the current namespace. Before C++17, a using-declaration takes only a
 * single name. */
#define __WJ_USE(name) using ::name;

#ifndef __clang__
/* These are not constant expressions, but nothing better works in every release of NVRTC. */
#define __WJ_INFINITY __int_as_float(0x7f800000)
#define __WJ_NAN __int_as_float(0x7fc00000)
#define __WJ_SIGNALING(suffix) __WJ_NAN
#else
#define __WJ_INFINITY __builtin_huge_valf()
#define __WJ_NAN __builtin_nanf("")
#define __WJ_SIGNALING(suffix) __builtin_nans##suffix("")
#endif

/* libCEED passes -Dint32_t=int. That macro would break both the typedef of int32_t and the name
 * std::int32_t, so the macro is turned into a typedef. */
#ifdef int32_t
typedef int32_t __wj_int32;
#undef int32_t
typedef __wj_int32 int32_t;
#endif

/* The body of a function that only the host has. Code that calls such a function parses, but a
 * kernel that reaches the call is left with an undefined symbol, whose name tells the header.
 * server/worker/tools/std_headers_hint.c explains that error to the user. The other files write
 * __WJ_HOST, which std_headers_text.c replaces with this macro. */
#define __WJ_ONLY_IN(header) { ::__wj_host_only_##header##_(); }
#define __WJ_DECLARE_ONLY_IN(header) \
    extern "C" { [[noreturn]] __WJ_FN void __wj_host_only_##header##_(); }
/* The signature of a host-only function or member that accepts any arguments. */
#define __WJ_ANY(result, name) template <class... _Any> __WJ_FN result name(_Any &&...)
