#include "server/worker/trace/preload/outputs.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/paths.h"
#include "protocol/request.h"
#include "server/worker/trace/hooks/hook.h"
#include "server/worker/trace/preload/report.h"

/* Clang writes NAME.o as NAME-RANDOM.o.tmp, and LLVM's other tools as NAME.o.temp-stream-RANDOM.
 * The file is then renamed. */
static bool is_temporary_name(struct span path, struct span output)
{
    struct span stem = path_without_extension(output);
    if (!span_starts(path, stem) || span_contains(span_from(path, stem.size), "/"))
        return false;
    if (span_starts(path, output) &&
        span_starts(span_from(path, output.size), span_of(".temp-stream-")))
        return true;
    return span_starts(span_from(path, stem.size), span_of("-")) &&
           span_is(path_extension(path), ".tmp");
}

/* PWD may be out of date. */
static bool leads_to_cwd(const char *path)
{
    struct stat named;
    struct stat cwd;
    int cause = errno;
    bool leads = real_syscall(SYS_newfstatat, AT_FDCWD, path, &named, 0) == 0 &&
                 real_syscall(SYS_newfstatat, AT_FDCWD, ".", &cwd, 0) == 0 &&
                 named.st_dev == cwd.st_dev && named.st_ino == cwd.st_ino;
    errno = cause;
    return leads;
}

/* From release 22, Clang makes its output's path absolute. Returns such a `path` as it was given,
 * and any other path as it is. */
static const char *as_given(const char *path, const char *output)
{
    struct span name = path_base(span_of(path));
    if (path[0] != '/' || output[0] == '/' ||
        !span_starts(name, path_without_extension(path_base(span_of(output)))))
        return path;
    char cwd[PATH_MAX] = "";
    int cause = errno;
    real_syscall(SYS_getcwd, cwd, sizeof cwd);
    errno = cause;
    const struct span spellings[] = {span_of(variable_in(environ, TRACED_PWD_VARIABLE)),
                                     span_of(cwd)};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (spellings[i].size && span_starts(span_of(path), spellings[i]) &&
            path[spellings[i].size] == '/' && leads_to_cwd(spellings[i].data))
            return path + spellings[i].size + 1;
    return path;
}

const char *outputs_redirect(const char *path)
{
    static const char *const variables[SLOT_COUNT] = {
        TRACED_OUTPUT_VARIABLE "0", TRACED_OUTPUT_VARIABLE "1", TRACED_OUTPUT_VARIABLE "2"};
    static const char *const files[SLOT_COUNT] = {
        REDIRECTED_DIRECTORY "/0", REDIRECTED_DIRECTORY "/1", REDIRECTED_DIRECTORY "/2"};
    const char *output = variable_in(environ, variables[SLOT_OUTPUT]);
    if (!path || !output)
        return path;
    const char *given = as_given(path, output);
    if (strcmp(given, output) == 0)
        return files[SLOT_OUTPUT];
    for (enum output_slot slot = 0; slot < SLOT_COUNT; slot++) {
        const char *named = variable_in(environ, variables[slot]);
        if (named && strcmp(path, named) == 0)
            return files[slot];
    }
    if (is_temporary_name(span_of(given), span_of(output)))
        return REDIRECTED_DIRECTORY "/temporary";
    return path;
}
