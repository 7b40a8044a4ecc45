/* Stand-ins, for --std-headers, for the POSIX and glibc headers that sources written for nvcc
 * include, mostly for host code. Types and macros match 64-bit Linux. A kernel that calls a
 * host-only function gets an error, from the body __WJ_HOST (see base.h).
 *
 * Each "====" line starts a part of the header that it names.
 * server/worker/tools/std_headers_text.c joins the parts into headers. */
// clang-format off

/* ==== cstring memory.h ==== */

/* ==== malloc.h ==== */
#include <warmjit/std/cstdlib>
__WJ_ANY(void *, memalign) __WJ_HOST

/* ==== alloca.h ==== */
#include <warmjit/std/cstddef>
/* NVRTC has no built-in alloca(). */
#ifndef __clang__
__WJ_ANY(void *, alloca) __WJ_HOST
#elif !defined(alloca)
#define alloca __builtin_alloca
#endif

/* ==== strings.h ==== */
#include <warmjit/std/cstddef>
__WJ_ANY(void, bzero) __WJ_HOST __WJ_ANY(void, bcopy) __WJ_HOST __WJ_ANY(int, bcmp) __WJ_HOST
__WJ_ANY(int, strcasecmp) __WJ_HOST __WJ_ANY(int, strncasecmp) __WJ_HOST

/* ==== sys/types.h ==== */
#include <warmjit/std/cstddef>
#include <warmjit/std/cstdint>
typedef unsigned char u_char, u_int8_t;
typedef unsigned short u_short, ushort, u_int16_t;
typedef unsigned u_int, uint, u_int32_t, uid_t, gid_t, mode_t, id_t, useconds_t;
typedef unsigned long u_long, ulong, dev_t, ino_t, nlink_t;
typedef uint64_t u_int64_t;
typedef int pid_t, key_t, clockid_t;
typedef long ssize_t, off_t, off64_t, blksize_t, blkcnt_t, suseconds_t, loff_t, register_t;
typedef char *caddr_t;
typedef __WJ_WORD time_t;

/* ==== byteswap.h ==== */
#include <warmjit/std/cstdint>
__WJ_FN constexpr uint16_t bswap_16(uint16_t __x) { return uint16_t(__x << 8 | __x >> 8); }
__WJ_FN constexpr uint32_t bswap_32(uint32_t __x)
{
    return uint32_t(bswap_16(uint16_t(__x))) << 16 | bswap_16(uint16_t(__x >> 16));
}
__WJ_FN constexpr uint64_t bswap_64(uint64_t __x)
{
    return uint64_t(bswap_32(uint32_t(__x))) << 32 | bswap_32(uint32_t(__x >> 32));
}

/* ==== endian.h ==== */
#include <warmjit/std/byteswap.h>
#define __LITTLE_ENDIAN 1234
#define __BIG_ENDIAN 4321
#define __BYTE_ORDER __LITTLE_ENDIAN
#define LITTLE_ENDIAN __LITTLE_ENDIAN
#define BIG_ENDIAN __BIG_ENDIAN
#define BYTE_ORDER __BYTE_ORDER
#define __WJ_BYTE_ORDERS(bits)                                                                   \
    __WJ_FN constexpr uint##bits##_t htole##bits(uint##bits##_t __x) { return __x; }             \
    __WJ_FN constexpr uint##bits##_t le##bits##toh(uint##bits##_t __x) { return __x; }           \
    __WJ_FN constexpr uint##bits##_t htobe##bits(uint##bits##_t __x) { return bswap_##bits(__x); } \
    __WJ_FN constexpr uint##bits##_t be##bits##toh(uint##bits##_t __x) { return bswap_##bits(__x); }
__WJ_BYTE_ORDERS(16) __WJ_BYTE_ORDERS(32) __WJ_BYTE_ORDERS(64)

/* ==== sys/param.h ==== */
#include <warmjit/std/climits>
#include <warmjit/std/endian.h>
#include <warmjit/std/sys/types.h>
#define NBBY CHAR_BIT
#define MAXPATHLEN 4096
#ifndef MIN
#define MIN(a, b) (((a) < (b)) ? (a) : (b))
#endif
#ifndef MAX
#define MAX(a, b) (((a) > (b)) ? (a) : (b))
#endif
#define howmany(x, y) (((x) + (y) - 1) / (y))
#define roundup(x, y) (howmany(x, y) * (y))
#define powerof2(x) (((x) & ((x) - 1)) == 0)

/* ==== unistd.h ==== */
#include <warmjit/std/sys/types.h>
#define STDIN_FILENO 0
#define STDOUT_FILENO 1
#define STDERR_FILENO 2
#define F_OK 0
#define X_OK 1
#define W_OK 2
#define R_OK 4
#define _SC_PAGESIZE 30
#define _SC_NPROCESSORS_ONLN 84
#define __WJ_F(result, name) __WJ_ANY(result, name) __WJ_HOST
__WJ_F(ssize_t, read) __WJ_F(ssize_t, write) __WJ_F(int, close) __WJ_F(off_t, lseek)
__WJ_F(int, access) __WJ_F(int, unlink) __WJ_F(char *, getcwd) __WJ_F(int, isatty)
__WJ_F(unsigned, sleep) __WJ_F(int, usleep) __WJ_F(pid_t, getpid) __WJ_F(int, gethostname)
__WJ_F(long, sysconf) __WJ_F(int, getpagesize) __WJ_F(void, _exit)
#undef __WJ_F

/* ==== fcntl.h ==== */
#include <warmjit/std/sys/types.h>
#define O_RDONLY 0
#define O_WRONLY 1
#define O_RDWR 2
#define O_CREAT 0100
#define O_EXCL 0200
#define O_TRUNC 01000
#define O_APPEND 02000
__WJ_ANY(int, open) __WJ_HOST __WJ_ANY(int, fcntl) __WJ_HOST

/* ==== sys/time.h sys/select.h ==== */
#include <warmjit/std/sys/types.h>
struct timeval { time_t tv_sec; suseconds_t tv_usec; };
struct timezone { int tz_minuteswest, tz_dsttime; };
__WJ_ANY(int, gettimeofday) __WJ_HOST

/* ==== sys/mman.h ==== */
#include <warmjit/std/sys/types.h>
#define PROT_READ 1
#define PROT_WRITE 2
#define MAP_SHARED 1
#define MAP_PRIVATE 2
#define MAP_ANONYMOUS 0x20
#define MAP_FAILED ((void *)-1)
__WJ_ANY(void *, mmap) __WJ_HOST __WJ_ANY(int, munmap) __WJ_HOST

/* ==== pthread.h ==== */
#include <warmjit/std/sys/types.h>
typedef unsigned long pthread_t;
struct pthread_mutex_t { long __words[5]; };
struct pthread_cond_t { long __words[6]; };
#define PTHREAD_MUTEX_INITIALIZER {}
#define PTHREAD_COND_INITIALIZER {}
#define __WJ_F(result, name) __WJ_ANY(result, pthread_##name) __WJ_HOST
__WJ_F(int, create) __WJ_F(int, join) __WJ_F(pthread_t, self) __WJ_F(int, mutex_init)
__WJ_F(int, mutex_destroy) __WJ_F(int, mutex_lock) __WJ_F(int, mutex_unlock) __WJ_F(int, cond_wait)
__WJ_F(int, cond_signal) __WJ_F(int, cond_broadcast)
#undef __WJ_F

/* ==== sys/stat.h sys/file.h sys/ioctl.h sys/resource.h sys/socket.h sys/syscall.h ==== */
/* All the remaining headers can be included, but declare only the types of <sys/types.h>. */
#include <warmjit/std/sys/types.h>

/* ==== sys/stat.h sys/sysinfo.h sys/timeb.h sys/times.h sys/uio.h sys/utsname.h sys/wait.h ==== */

/* ==== sys/stat.h arpa/inet.h netinet/in.h netdb.h dirent.h dlfcn.h execinfo.h getopt.h ==== */

/* ==== sys/stat.h libgen.h pwd.h sched.h semaphore.h syslog.h termios.h ==== */
