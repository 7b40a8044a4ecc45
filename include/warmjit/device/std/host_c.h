/* Stand-ins, for --std-headers, for the parts of the C library that only the host has. Each
 * function accepts any arguments, so that host code parses. A kernel that calls such a function
 * gets an error, from the body __WJ_HOST (see base.h).
 *
 * Each "====" line starts a part of the header that it names.
 * server/worker/tools/std_headers_text.c joins the parts into headers. */
// clang-format off

/* ==== __base ==== */
#define __WJ_C_FUNCTION(result, name, body) \
    __WJ_ANY(result, name) body namespace std { using ::name; }

/* ==== cerrno errno.h ==== */
#ifndef errno
#define EPERM 1
#define ENOENT 2
#define EINTR 4
#define EIO 5
#define EAGAIN 11
#define ENOMEM 12
#define EACCES 13
#define EEXIST 17
#define EINVAL 22
#define EDOM 33
#define ERANGE 34
#define EILSEQ 84
__WJ_FN inline int &__wj_errno() __WJ_HOST
#define errno __wj_errno()
#endif

/* ==== cstdio ==== */
struct FILE;
__WJ_FN inline FILE *__wj_stream() __WJ_HOST
#define stdin __wj_stream()
#define stdout __wj_stream()
#define stderr __wj_stream()
#define BUFSIZ 8192
#define SEEK_SET 0
#define SEEK_CUR 1
#define SEEK_END 2
#define __WJ_F(result, name) __WJ_C_FUNCTION(result, name, __WJ_HOST)
__WJ_F(FILE *, fopen) __WJ_F(int, fclose) __WJ_F(int, fflush) __WJ_F(size_t, fread)
__WJ_F(size_t, fwrite)
__WJ_F(int, fprintf) __WJ_F(int, sprintf) __WJ_F(int, snprintf) __WJ_F(int, vfprintf)
__WJ_F(int, vsnprintf)
__WJ_F(int, scanf) __WJ_F(int, fscanf) __WJ_F(int, sscanf) __WJ_F(int, puts) __WJ_F(int, fputs)
__WJ_F(int, putchar) __WJ_F(int, fputc) __WJ_F(int, getchar) __WJ_F(int, fgetc)
__WJ_F(char *, fgets)
__WJ_F(int, fseek) __WJ_F(long, ftell) __WJ_F(int, feof) __WJ_F(int, ferror) __WJ_F(void, perror)
#undef __WJ_F
namespace std { using ::FILE; }

/* ==== cstdlib ==== */
#define RAND_MAX 2147483647
#define __WJ_F(result, name) __WJ_C_FUNCTION(result, name, __WJ_HOST)
__WJ_F(int, rand) __WJ_F(void, srand) __WJ_F(void *, realloc) __WJ_F(void *, aligned_alloc)
__WJ_F(void, exit)
__WJ_F(int, atexit) __WJ_F(char *, getenv) __WJ_F(int, atoi) __WJ_F(long, atol) __WJ_F(double, atof)
__WJ_F(long, strtol) __WJ_F(unsigned long, strtoul) __WJ_F(long long, strtoll)
__WJ_F(unsigned long long, strtoull) __WJ_F(float, strtof) __WJ_F(double, strtod)
__WJ_F(void, qsort)
#undef __WJ_F

/* ==== cstring ==== */
__WJ_C_FUNCTION(char *, strerror, __WJ_HOST) __WJ_C_FUNCTION(char *, strtok, __WJ_HOST)

/* ==== ctime time.h ==== */
#include <warmjit/std/cstddef>
#define CLOCKS_PER_SEC 1000000L
typedef __WJ_WORD time_t;
struct tm { int tm_sec, tm_min, tm_hour, tm_mday, tm_mon, tm_year, tm_wday, tm_yday, tm_isdst; };
#define __WJ_F(result, name) __WJ_C_FUNCTION(result, name, __WJ_HOST)
__WJ_F(time_t, time) __WJ_F(double, difftime) __WJ_F(time_t, mktime) __WJ_F(tm *, gmtime)
__WJ_F(tm *, localtime) __WJ_F(size_t, strftime)
#undef __WJ_F
namespace std { __WJ_USE(clock) __WJ_USE(clock_t) __WJ_USE(time_t) __WJ_USE(tm) }

/* ==== csignal signal.h ==== */
#define SIGINT 2
#define SIGILL 4
#define SIGABRT 6
#define SIGFPE 8
#define SIGSEGV 11
#define SIGTERM 15
typedef int sig_atomic_t;
typedef void (*__wj_handler)(int);
#define SIG_DFL __wj_handler()
__WJ_C_FUNCTION(__wj_handler, signal, __WJ_HOST) __WJ_C_FUNCTION(int, raise, __WJ_HOST)
namespace std { using ::sig_atomic_t; }

/* ==== cfenv fenv.h ==== */
#define FE_INVALID 1
#define FE_DIVBYZERO 4
#define FE_OVERFLOW 8
#define FE_UNDERFLOW 16
#define FE_INEXACT 32
#define FE_ALL_EXCEPT 61
#define FE_TONEAREST 0
#define FE_DOWNWARD 0x400
#define FE_UPWARD 0x800
#define FE_TOWARDZERO 0xc00
__WJ_C_FUNCTION(int, feclearexcept, __WJ_HOST) __WJ_C_FUNCTION(int, fetestexcept, __WJ_HOST)
__WJ_C_FUNCTION(int, fegetround, __WJ_HOST) __WJ_C_FUNCTION(int, fesetround, __WJ_HOST)

/* ==== cstdarg stdarg.h ==== */
/* NVRTC has va_list and its macros built in. */
#ifdef __clang__
typedef __builtin_va_list va_list;
#define va_start __builtin_va_start
#define va_arg __builtin_va_arg
#define va_copy __builtin_va_copy
#define va_end __builtin_va_end
#endif
namespace std { using ::va_list; }

/* ==== csetjmp setjmp.h ==== */
typedef long jmp_buf[25];
__WJ_C_FUNCTION(int, setjmp, __WJ_HOST) __WJ_C_FUNCTION(void, longjmp, __WJ_HOST)
namespace std { using ::jmp_buf; }

/* ==== clocale locale.h ==== */
#define LC_NUMERIC 1
#define LC_ALL 6
__WJ_C_FUNCTION(char *, setlocale, __WJ_HOST)

/* ==== cwchar wchar.h cwctype wctype.h cuchar uchar.h ==== */
#include <warmjit/std/cstddef>
typedef unsigned wint_t;
struct mbstate_t { int __state[2]; };
__WJ_C_FUNCTION(size_t, wcslen, __WJ_HOST) __WJ_C_FUNCTION(int, wcscmp, __WJ_HOST)
namespace std { __WJ_USE(mbstate_t) __WJ_USE(wint_t) }
