#include "server/worker/tools/header_owners.h"

#include <sys/stat.h>

#include "common/files.h"
#include "server/base/alloc.h"
#include "server/worker/tools/cpp_option.h"
#include "server/worker/tools/request_edit.h"
#include "server/worker/trace/temporary.h"

/* Returns the text of the request's in-memory header `path`, or NULL. Clang puts "./" before a
 * name that it finds in the working directory, and before some other names. */
static const struct span *find_in_memory(const struct request *request, struct span path)
{
    struct span bare = path;
    if (span_starts(path, span_of("./")))
        bare = span_from(path, 2);
    for (size_t i = 0; i < request->header_names.count; i++)
        if (span_equal(request->header_names.items[i], path) ||
            span_equal(request->header_names.items[i], bare))
            return &request->header_texts.items[i];
    return NULL;
}

static bool is_toolkit(struct span directory)
{
    static const char *const landmarks[] = {"cuda_runtime.h", "cuda/std/version", "cub/cub.cuh",
                                            "hip/hip_runtime.h"};
    char path[PATH_MAX];
    struct stat status;
    for (size_t i = 0; i < COUNT_OF(landmarks); i++)
        if (path_format(path, "%.*s/%s", SPAN_ARG(directory), landmarks[i]) &&
            stat(path, &status) == 0)
            return true;
    return false;
}

struct owners {
    const struct request *original; /* the request as the caller sent it */
    struct request request;         /* the request that was preprocessed */
    struct spans toolkits;          /* the -I directories that hold a toolkit's headers */
    struct spans last_resorts; /* the -idirafter directories, which Clang marks as the system's */
};

static const struct owners *find_owners(const struct request *original,
                                        const struct request *request)
{
    struct owners *owners = NEW(struct owners);
    *owners = (struct owners){.original = original, .request = *request};
    for (size_t i = 0; i < request->options.count;) {
        struct span last_resort = span_of("-idirafter");
        if (span_starts(request->options.items[i], last_resort))
            spans_add(&owners->last_resorts,
                      span_from(request->options.items[i], last_resort.size));
        struct cpp_option option = cpp_option_next(request->options, &i);
        if (span_is(span_of(option.flag), "-I") && option.value.size && is_toolkit(option.value))
            spans_add(&owners->toolkits, option.value);
    }
    return owners;
}

static bool is_under_any(struct span path, struct spans directories)
{
    for (size_t i = 0; i < directories.count; i++)
        if (directories.items[i].size && path_is_under(path, directories.items[i]))
            return true;
    return false;
}

/* Returns whether the header at `path` is the caller's. `system` says that the preprocessor has
 * marked the header as a system header. */
static bool is_own(const void *context, struct span path, bool system)
{
    const struct owners *owners = context;
    if (find_in_memory(owners->original, path))
        return true;
    if (find_in_memory(&owners->request, path) || span_is(path_base(path), "hiprtc_runtime.h") ||
        span_contains(path, "warmjit/device/") || path_is_under(path, span_of(TEMPORARY_ALIAS)))
        return false;
    return !is_under_any(path, owners->toolkits) &&
           (!system || is_under_any(path, owners->last_resorts));
}

struct span header_owners_text(const void *context, struct span path)
{
    const struct owners *owners = context;
    const struct span *known = find_in_memory(&owners->request, path);
    if (known)
        return *known;
    struct buffer text = {0};
    file_read(xstring(path), &text);
    return xspan(&text);
}

struct transcript header_owners_transcript(struct span text, const struct request *original,
                                           const struct request *preprocessed)
{
    return (struct transcript){text, is_own, find_owners(original, preprocessed)};
}
