/* --std-headers: supplies <cstdint>, <type_traits> and the other standard headers, which
 * std_headers_text.c builds from the files in include/warmjit/device/std. All the headers are
 * offered before the compile, so no compile is repeated for a missing header. The caller's own
 * headers take priority.
 *
 * hiprtc gets in-memory headers, except for the names that the caller has on its include path.
 *
 * NVRTC prefers an in-memory header to every file, even to a "math.h" that lies beside the
 * including header. So NVRTC gets -I options instead, after the caller's: first a directory with
 * warmjit's headers, and then the toolkit's directories. warmjit's directory is spelled through
 * TEMPORARY_ALIAS, which is the same in every job on every node. That directory is not traced,
 * because the key covers its contents. A child process that inherits the alias's descriptor can
 * read the directory too. */
#include "server/worker/tools/std_headers.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/files.h"
#include "server/base/alloc.h"
#include "server/worker/tools/request_edit.h"
#include "server/worker/trace/temporary.h"

#define DIRECTORY_NAME "std-headers"

/* Writes the header `name` into `directory`, by way of the temporary file `draft`. A header that
 * exists is never replaced. The mtime is set to 0, because line information records the mtime. */
static bool install_header(const char *directory, struct span name, struct span text,
                           const char *draft)
{
    static const struct timespec times[2] = {{.tv_nsec = UTIME_OMIT}, {0}};
    char path[PATH_MAX];
    char folder[PATH_MAX];
    if (!path_format(path, "%s/%.*s", directory, SPAN_ARG(name)))
        return false;
    if (access(path, F_OK) == 0)
        return true;
    path_format(folder, "%.*s", SPAN_ARG(path_directory(span_of(path))));
    return directory_create(folder) && file_replace(draft, text) &&
           utimensat(AT_FDCWD, draft, times, 0) == 0 && (link(draft, path) == 0 || errno == EEXIST);
}

/* Writes the headers to the warm parent's directory, and makes them reachable through
 * TEMPORARY_ALIAS. The files must last as long as the worker's snapshots, which know a header by
 * its inode. */
static bool install_headers(const struct tool_run *run, struct std_headers headers,
                            struct error *error)
{
    const char *temporary = run->plan->temporary;
    if (!temporary)
        return error_set(error, ERROR_SERVICE,
                         "--std-headers needs a temporary directory, and none can be made");
    char directory[PATH_MAX];
    char draft[PATH_MAX];
    char alias[PATH_MAX];
    bool written = path_format(directory, "%s/" DIRECTORY_NAME, run->host->scratch) &&
                   path_format(draft, "%s/draft", temporary) &&
                   path_format(alias, "%s/" DIRECTORY_NAME, temporary);
    for (size_t i = 0; i < headers.names.count && written; i++)
        written = install_header(directory, headers.names.items[i], headers.texts.items[i], draft);
    if (!written || (symlink(directory, alias) != 0 && errno != EEXIST) ||
        !temporary_set_alias(temporary))
        return error_errno(error, ERROR_HANDBACK, "cannot write the standard headers to %s",
                           directory);
    return true;
}

/* NVRTC 11 defaults to C++03, in which the headers cannot be written. Later releases default to
 * C++17. */
static void raise_default_dialect(struct tool_run *run)
{
    static const char *const names[] = {"-std", "--std", NULL};
    if (span_starts(span_of(run->host->compiler_title), span_of("NVRTC 11.")) &&
        !option_value(run->request.options, names).data)
        spans_add(&run->request.options, span_of("-std=c++17"));
}

/* Replaces NVRTC's -default-device, if the request has that option, by a header with the same
 * effect on hiprtc. Libraries whose functions have no __device__ need the option. */
static void translate_default_device(struct request *request)
{
    static const char *const names[] = {"-default-device", "--device-as-default-execution-space"};
    struct spans options = {0};
    spans_add(&options, span_of("--include=" STD_FOLDER "__default_device"));
    for (size_t i = 0; i < request->options.count; i++)
        if (span_index(request->options.items[i], names, COUNT_OF(names)) == COUNT_OF(names))
            spans_add(&options, request->options.items[i]);
    if (options.count <= request->options.count)
        request->options = options;
}

bool std_headers_apply(struct tool_run *run, struct error *error)
{
    struct request *request = &run->request;
    struct std_headers headers = std_headers_for(request->toolchain.compiler);
    if (request->toolchain.compiler->id != COMPILER_NVRTC) {
        for (size_t i = 0; i < headers.names.count; i++)
            header_offer(request, headers.names.items[i], headers.texts.items[i]);
        if (!(request->tools & 1U << TOOL_HIPIFY)) /* --hipify translates all of NVRTC's options */
            translate_default_device(request);
        return true;
    }
    raise_default_dialect(run);
    /* warmjit's headers go before the toolkit's, whose directory may be /usr/include. */
    spans_add(&request->options, span_of("-I" TEMPORARY_ALIAS "/" DIRECTORY_NAME));
    struct spans toolkit = toolkit_includes(request->toolchain.library);
    for (size_t i = 0; i < toolkit.count; i++)
        spans_add(&request->options, span_of(xformat("-I%.*s", SPAN_ARG(toolkit.items[i]))));
    return install_headers(run, headers, error);
}
