#include "server/worker/tools/header_owners.h"

#include <sys/stat.h>

#include "common/files.h"
#include "server/base/alloc.h"
#include "server/worker/tools/cpp_option.h"
#include "server/worker/tools/request_edit.h"
#include "server/worker/trace/temporary.h"

/* Clang puts "./" before what it finds in the working directory, and before some other names. */
static const struct span *in_memory(const struct request *request, struct span path)
{
    struct span bare = span_starts(path, span_of("./")) ? span_from(path, 2) : path;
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
    const struct request *callers; /* as it came */
    struct request request;        /* as it was preprocessed */
    struct spans toolkits;         /* include directories */
    struct spans last_resorts;     /* those of -idirafter, which Clang calls the system's */
};

static const struct owners *find_owners(const struct request *original,
                                        const struct request *request)
{
    struct owners *owners = NEW(struct owners);
    *owners = (struct owners){.callers = original, .request = *request};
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

static bool is_own(const void *context, struct span path, bool system)
{
    const struct owners *owners = context;
    if (in_memory(owners->callers, path))
        return true;
    if (in_memory(&owners->request, path) || span_is(path_base(path), "hiprtc_runtime.h") ||
        span_contains(path, "warmjit/device/") || path_is_under(path, span_of(TEMPORARY_ALIAS)))
        return false;
    return !is_under_any(path, owners->toolkits) &&
           (!system || is_under_any(path, owners->last_resorts));
}

struct span header_owners_text(const void *context, struct span path)
{
    const struct owners *owners = context;
    const struct span *known = in_memory(&owners->request, path);
    struct buffer text = {0};
    if (!known)
        file_read(xstring(path), &text);
    return known ? *known : xspan(&text);
}

struct transcript header_owners_transcript(struct span text, const struct request *original,
                                           const struct request *preprocessed)
{
    return (struct transcript){text, is_own, find_owners(original, preprocessed)};
}
