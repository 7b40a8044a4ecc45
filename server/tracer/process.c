/* What a process is made of, and what it is given: its code and its variables. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/files.h"
#include "server/tracer/report.h"
#include "server/worker/hooks/hook.h"
#include "server/worker/trace/imports.h"
#include "server/worker/trace/trace.h"

/* The loader has passed over these places on its way to the library. */
static void report_search(const Dl_serinfo *search, const char *library)
{
    char tried[PATH_MAX];
    const char *name = path_base(span_of(library)).data;
    for (unsigned i = 0; i < search->dls_cnt; i++)
        if (path_format(tried, "%s/%s", search->dls_serpath[i].dls_name, name) &&
            report_path(EVENT_EXAMINED, tried))
            return;
}

static bool report_library(const struct loaded *library, void *search)
{
    bool is_file = strchr(library->path, '/');
    if (is_file && !path_is_under(span_of(library->path), span_of(TEMPORARY_ALIAS))) {
        report_path(EVENT_LOADED, library->path);
        report_search(search, library->path);
    }
    return false;
}

static void report_libraries(void)
{
    Dl_serinfo head;
    Dl_serinfo *search = NULL;
    if (dlinfo(_r_debug.r_map, RTLD_DI_SERINFOSIZE, &head) == 0 && (search = malloc(head.dls_size)))
        *search = head;
    if (search && dlinfo(_r_debug.r_map, RTLD_DI_SERINFO, search) == 0)
        loaded_visit(report_library, search);
    else
        trace_untraceable("the loader", NULL);
    free(search);
}

__attribute__((constructor)) static void report_start(void)
{
    int cause = errno;
    const char *program = (const char *)getauxval(AT_EXECFN); // NOLINT(performance-no-int-to-ptr)
    report((struct event){.kind = EVENT_STARTED}, program);
    report_path(EVENT_LOADED, program);
    report_libraries();
    /* A copy of this process is traced like the original. */
    char *unhooked = imports_find_unhooked(" fork vfork ");
    if (unhooked)
        report((struct event){.kind = EVENT_UNTRACEABLE}, unhooked);
    free(unhooked);
    errno = cause;
}

/* It goes by the name of the compiler that it stands in for. */
static bool is_ccache(void)
{
    char path[PATH_MAX];
    int cause = errno;
    long length = real_syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", path, sizeof path);
    errno = cause;
    return length > 0 && span_is(path_base((struct span){path, (size_t)length}), "ccache");
}

HOOK(char *, getenv, (const char *name))
{
    if (strcmp(name, "PWD") == 0)
        return variable_in(environ, TRACED_PWD_VARIABLE);
    char *value = variable_in(environ, name);
    /* The job has told ccache only to pass its arguments on. */
    if (!value && !is_ccache())
        report((struct event){.kind = EVENT_VARIABLE}, name);
    return value;
}

ALIAS(secure_getenv, getenv);
ALIAS(__secure_getenv, getenv);

UNTRACEABLE(dlopen)
UNTRACEABLE(dlmopen)
/* The libraries of Clang and of MPI's wrappers import these, and do not call them for a compile. */
UNTRACEABLE(chroot)
UNTRACEABLE(clone)
UNTRACEABLE(daemon)
UNTRACEABLE(forkpty)
UNTRACEABLE(fts_open)
UNTRACEABLE(ftw)
UNTRACEABLE(getxattr)
UNTRACEABLE(inotify_add_watch)
UNTRACEABLE(lgetxattr)
UNTRACEABLE(listxattr)
UNTRACEABLE(llistxattr)
UNTRACEABLE(mount)
UNTRACEABLE(name_to_handle_at)
UNTRACEABLE(nftw)
UNTRACEABLE(renameat2)
UNTRACEABLE(scandirat)
UNTRACEABLE(setns)
UNTRACEABLE(unshare)
UNTRACEABLE(wordexp)
