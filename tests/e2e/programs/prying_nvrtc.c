/* A wrapper of the real NVRTC that first looks for a file through a chosen libc function.
 *
 * With the option -DWAY=NAME, the wrapper defines V as 2 if the function NAME finds "probe.h", and
 * otherwise as 1. Built with ALSO_IMPORT, the library also imports the function of that name. */
#include <dlfcn.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <unistd.h>

#define PROBE "probe.h"

/* The functions that _FORTIFY_SOURCE substitutes for the usual calls. */
int __open_2(const char *path, int flags);
int __openat64_2(int directory, const char *path, int flags);
char *__realpath_chk(const char *path, char *resolved, size_t room);
ssize_t __readlink_chk(const char *path, char *text, size_t size, size_t room);

typedef int compile_function(void *program, int count, const char *const *options);
compile_function nvrtcCompileProgram;

#ifdef ALSO_IMPORT
extern void imported(void) __asm__(ALSO_IMPORT);
void (*const also_imported)(void) = imported;
#endif

static int succeeds(pid_t child)
{
    int status;
    if (child == 0) {
        execl("/usr/bin/test", "test", "-e", PROBE, NULL);
        _exit(1);
    }
    return waitpid(child, &status, 0) == child && status == 0;
}

static int spawned_test_succeeds(void)
{
    pid_t child;
    char *const words[] = {"test", "-e", PROBE, NULL};
    return posix_spawn(&child, "/usr/bin/test", NULL, NULL, words, environ) == 0 && succeeds(child);
}

static int finds(const char *way)
{
    char room[PATH_MAX];
#define WAY(name, found)         \
    if (strcmp(way, #name) == 0) \
    return found
    WAY(statx, statx(AT_FDCWD, PROBE, 0, STATX_SIZE, &(struct statx){0}) == 0);
    WAY(statfs, statfs(PROBE, &(struct statfs){0}) == 0);
    WAY(statvfs, statvfs(PROBE, &(struct statvfs){0}) == 0);
    WAY(faccessat, faccessat(AT_FDCWD, PROBE, F_OK, 0) == 0);
    WAY(euidaccess, euidaccess(PROBE, F_OK) == 0);
    WAY(readlinkat, readlinkat(AT_FDCWD, PROBE, room, sizeof room) > 0);
    WAY(freopen, freopen(PROBE, "r", fopen("/dev/null", "r")) != NULL);
    WAY(canonicalize_file_name, canonicalize_file_name(PROBE) != NULL);
    WAY(__open_2, __open_2(PROBE, O_RDONLY) >= 0);
    WAY(__openat64_2, __openat64_2(AT_FDCWD, PROBE, O_RDONLY) >= 0);
    WAY(__realpath_chk, __realpath_chk(PROBE, room, sizeof room) != NULL);
    WAY(__readlink_chk, __readlink_chk(PROBE, room, sizeof room, sizeof room) > 0);

    WAY(syscall, syscall(SYS_faccessat, AT_FDCWD, PROBE, F_OK) == 0);
    WAY(fork, succeeds(fork()));
    WAY(posix_spawn, spawned_test_succeeds());
    WAY(system, system("/usr/bin/test -e " PROBE) == 0); /* NOLINT(cert-env33-c) */
    WAY(link, link(PROBE, "linked.h") == 0 && unlink("linked.h") == 0);
    WAY(glob, glob("prob?.h", 0, NULL, &(glob_t){0}) == 0);
    WAY(chdir, chdir("./.") == 0 && access(PROBE, F_OK) == 0);
    WAY(dlopen, dlopen("./" PROBE, RTLD_NOW) != NULL);
    return 0;
}

int nvrtcCompileProgram(void *program, int count, const char *const *options)
{
    enum { OPTION_LIMIT = 32 };
    const char *all[OPTION_LIMIT] = {"-DV=1"};
    for (int i = 0; i < count && i + 1 < OPTION_LIMIT; i++) {
        all[i + 1] = options[i];
        if (strncmp(options[i], "-DWAY=", strlen("-DWAY=")) == 0 &&
            finds(options[i] + strlen("-DWAY=")))
            all[0] = "-DV=2";
    }
    compile_function *real;
    *(void **)&real = dlsym(dlopen(REAL_LIBRARY, RTLD_NOW), "nvrtcCompileProgram");
    return real(program, count + 1, all);
}
