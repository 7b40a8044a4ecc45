/* Reports what a traced process starts with: the program and libraries that the loader has
 * mapped, and the environment variables that the process asks for. */
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "common/files.h"
#include "server/manifest/loader_cache.h"
#include "server/worker/trace/calls.h"
#include "server/worker/trace/hooks/hook.h"
#include "server/worker/trace/imports.h"
#include "server/worker/trace/loader_search.h"
#include "server/worker/trace/preload/rehearsal.h"
#include "server/worker/trace/preload/report.h"
#include "server/worker/trace/preload/step_child.h"
#include "server/worker/trace/preload/step_proxy.h"
#include "server/worker/trace/preload/unwrap.h"

/* Reports a path at which the loader would have looked for a library. Returns whether a file is
 * there. */
static bool report_candidate(const char *path)
{
    if (!loader_cache_library(path).data)
        return report_path(EVENT_EXAMINED, path) != 0;
    report((struct event){.kind = EVENT_LOOKED_UP}, path);
    return false;
}

/* Reports a loaded library, and the places where another library of that name would take
 * priority. The vDSO and the tracer are left out. */
static bool report_library(const struct loaded *library, void *unused)
{
    (void)unused;
    struct span path = span_of(library->path);
    if (!span_contains(path, "/") || path_is_under(path, span_of(TEMPORARY_ALIAS)))
        return false;
    report_path(EVENT_LOADED, library->path);
    if (!loader_search(_r_debug.r_map, path_base(path).data, report_candidate))
        trace_untraceable("the loader", NULL);
    return false;
}

static void report_unhooked_imports(void)
{
    /* fork() and vfork() need no hook, because the child keeps the tracer. */
    char *unhooked = imports_find_unhooked(" fork vfork ");
    if (unhooked)
        report((struct event){.kind = EVENT_UNTRACEABLE}, unhooked);
    free(unhooked);
}

/* A driver asks the processor itself what "native" means. */
static bool names_native_target(struct span options)
{
    return span_contains(options, "-march=native") || span_contains(options, "-mcpu=native") ||
           span_contains(options, "-mtune=native");
}

/* A profile's file is named after the output, which has another name in a job. */
static bool uses_profile(struct span option)
{
    static const char *const starts[] = {
        "-fprofile-arcs", "-fprofile-generate",     "-fprofile-use",
        "-fauto-profile", "-fbranch-probabilities", "--coverage",
        "-coverage",      "-fcondition-coverage",   "-fpath-coverage"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (span_starts(option, span_of(starts[i])))
            return true;
    return false;
}

/* Reports the options that are never served, and that the client may not have seen. A wrapper may
 * have added them. So may GCC's own configuration, but GCC's driver tells its steps all of its
 * options. */
static void report_unserved_options(int argc, char **argv)
{
    bool is_native = names_native_target(span_of(variable_in(environ, "COLLECT_GCC_OPTIONS")));
    for (int i = 1; i < argc; i++) {
        if (names_native_target(span_of(argv[i])))
            is_native = true;
        if (uses_profile(span_of(argv[i])))
            report((struct event){.kind = EVENT_UNTRACEABLE}, "it makes or uses a profile");
    }
    if (is_native)
        report((struct event){.kind = EVENT_UNTRACEABLE}, "it is for this machine's processor");
}

/* glibc gives a constructor the arguments of main(). */
__attribute__((constructor)) static void report_start(int argc, char **argv)
{
    int cause = errno;
    const char *program = (const char *)getauxval(AT_EXECFN); // NOLINT(performance-no-int-to-ptr)
    report((struct event){.kind = EVENT_STARTED}, program);
    unwrap_if_wrapper(program, argv);
    step_begin(program, argv[argc - 1]);
    report_path(EVENT_LOADED, program);
    rehearsal_report_command(argv);
    report_path(EVENT_LOADED, "/etc/ld.so.preload");
    loaded_visit(report_library, NULL);
    report_unhooked_imports();
    report_unserved_options(argc, argv);
    step_child_note_loaded();
    errno = cause;
}

/* Only a variable that is unset needs reporting, because the key has all the variables that are
 * set. A rehearsal has no key. */
HOOK(char *, getenv, (const char *name))
{
    if (strcmp(name, "PWD") == 0)
        return variable_in(environ, TRACED_PWD_VARIABLE);
    char *value = variable_in(environ, name);
    /* CCACHE_DISABLE makes ccache only pass its arguments on, so no other variable matters to
     * ccache. */
    if ((!value || rehearsal_is_on()) && !program_is("ccache"))
        report((struct event){.kind = EVENT_VARIABLE}, name);
    return value;
}

ALIAS(secure_getenv, getenv);
ALIAS(__secure_getenv, getenv);

/* Only a library that is named by an absolute path, and needs no library that is not loaded yet,
 * is found without a search. RTLD_DEEPBIND would hide the library's calls from the hooks. */
HOOK(void *, dlopen, (const char *path, int flags))
{
    if (!path || path[0] != '/' || strchr(path, '$') || flags & RTLD_DEEPBIND) {
        trace_untraceable("dlopen", NULL);
        return NEXT(dlopen)(path, flags);
    }
    bool exists = report_path(EVENT_EXAMINED, path) != 0;
    uint64_t loads_before = loaded_counts().loads;
    void *handle = NEXT(dlopen)(path, flags);
    if ((exists && !handle) || loaded_counts().loads > loads_before + 1)
        trace_untraceable("dlopen", NULL);
    if (handle) {
        report_path(EVENT_LOADED, path);
        report_unhooked_imports();
    }
    return handle;
}

UNTRACEABLE(dlmopen)
/* A program that talks to a server, such as sccache, has the server read the files. */
UNTRACEABLE(connect)
/* The libraries of Clang and of MPI's wrappers import the following functions, but do not call
 * them during a compile. */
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
