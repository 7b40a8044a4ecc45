/* The guards around precompiled headers, which compilers use without checking anything.
 *
 * A PCH is a directory with two files: the compiler's, and a stamped manifest of what went into it.
 * server/warm/pch.c describes the fields of a job. */
#include <stdlib.h>

#include "common/files.h"
#include "server/base/alloc.h"
#include "server/worker/manifest_builder.h"
#include "server/worker/warm_method.h"

/* A PCH is built under this name, so that it shows if the name leaks into another
 * program's code. */
#define PLACEHOLDER "warmjit0pch0prefix"

static bool is_clean(const struct worker *worker, const struct result *result)
{
    return result->verdict == VERDICT_OK && !result->printed.size &&
           worker->backend->is_beyond_pch(result);
}

static bool is_safe(const struct worker *worker, const struct request *request,
                    const struct result *result, const struct trace *trace, struct error *error)
{
    const char *fault = trace->blind ? trace->blind : trace->unstable;
    unsigned mentions = trace->mentions | request_mentions(request);
    if (fault)
        return error_set(error, ERROR_SERVICE, "%s", fault);
    if (!is_clean(worker, result))
        return error_set(error, ERROR_SERVICE,
                         "its headers draw a diagnostic, which one would hide");
    return !mentions || error_set(error, ERROR_SERVICE,
                                  "its headers mention __BASE_FILE__, the date or the time");
}

/* Leaves out the placeholder's own name, which is no part of any compile that will use the PCH. */
static bool save_manifest(struct manifest manifest, const char *directory)
{
    size_t kept = 0;
    for (size_t i = 0; i < manifest.count; i++)
        if (!strstr(manifest.dependencies[i].path, PLACEHOLDER))
            manifest.dependencies[kept++] = manifest.dependencies[i];
    manifest.count = kept;
    struct buffer bytes = {0};
    char path[PATH_MAX];
    manifest_encode(&manifest, true, &bytes);
    return path_format(path, "%s/manifest", directory) && file_replace(path, xspan(&bytes));
}

static bool build(const struct worker *worker, const struct request *request, wire_value fields,
                  uint64_t *size, struct error *error)
{
    const char *directory = xstring(get_bytes(get_field(fields, "directory")));
    size_t prefix = get_uint(get_field(fields, "prefix"));
    char file[PATH_MAX];
    if (!directory_create(directory) || !path_format(file, "%s/pch", directory))
        return error_errno(error, ERROR_SERVICE, "cannot create %s", directory);
    struct request cut = *request;
    cut.source.size = prefix < cut.source.size ? prefix : cut.source.size;
    cut.name = span_of(xformat("%.*s" PLACEHOLDER ".cu", SPAN_ARG(path_directory(request->name))));
    cut.name_expressions.count = 0;

    struct result result;
    trace_begin(worker->work_directory);
    bool compiled =
        worker_run(worker, (struct compile_plan){&cut, file, .build_pch = true}, &result, error);
    const struct trace *trace = trace_end();
    if (!compiled || !is_safe(worker, &cut, &result, trace, error))
        return false;
    struct stat status;
    if (stat(file, &status) != 0 || !save_manifest(manifest_build(worker, &cut, trace), directory))
        return error_errno(error, ERROR_SERVICE, "cannot write to %s", directory);
    *size = (uint64_t)status.st_size;
    return true;
}

/* Stricter than the check of a result: each file must also be the same inode, since that is how the
 * PCH remembers #pragma once. Brings the stamps up to date as it goes. */
static bool still_holds(struct manifest *manifest, const struct request *request, bool rehash)
{
    if (manifest->directory && !span_is(request->cwd, manifest->directory))
        return false;
    for (struct dependency *dependency = manifest->dependencies;
         dependency < manifest->dependencies + manifest->count; dependency++) {
        struct path_state now = path_state_of_path(dependency->path, dependency->state.hashed,
                                                   rehash ? NULL : &dependency->state);
        if (dependency_mismatch(dependency, &now, manifest->timed) ||
            !stamp_same_file(&now.stamp, &dependency->state.stamp))
            return false;
        dependency->state = now;
    }
    return true;
}

/* A header that includes the program's own name got a file when the PCH was built, and would get
 * the program now. */
static bool names_program(const struct manifest *manifest, const struct request *request)
{
    struct span name = path_base(request->name);
    for (size_t i = 0; i < manifest->count && name.size; i++)
        if (span_equal(path_base(span_of(manifest->dependencies[i].path)), name))
            return true;
    return false;
}

/* Once a PCH is loaded, #pragma once can miss that two paths lead to one file. */
static bool read_an_alias(const struct trace *trace)
{
    struct manifest manifest = trace_manifest(trace);
    manifest_link(&manifest);
    for (size_t i = 0; i < manifest.count; i++) {
        const struct dependency *dependency = &manifest.dependencies[i];
        if (dependency->same_as != i &&
            (dependency->read || manifest.dependencies[dependency->same_as].read))
            return true;
    }
    return false;
}

static bool leaks_name(const struct result *result)
{
    for (size_t i = 0; i < OUTPUT_COUNT; i++)
        if (span_contains(result->outputs[i], PLACEHOLDER))
            return true;
    for (size_t i = 0; i < result->lowered.count; i++)
        if (span_contains(result->lowered.items[i], PLACEHOLDER))
            return true;
    return span_contains(result->log, PLACEHOLDER);
}

static enum warm_fate resume(const struct worker *worker, const struct request *request,
                             wire_value fields, struct result *result, struct trace **trace)
{
    if (!get_field(fields, "directory"))
        return WARM_NONE;
    const char *directory = xstring(get_bytes(get_field(fields, "directory")));
    bool rehash = get_bool(get_field(fields, "rehash"));
    char path[PATH_MAX];
    struct buffer bytes = {0};
    struct manifest *manifest = NULL;
    if (path_format(path, "%s/manifest", directory) && file_read(path, &bytes))
        manifest = manifest_decode(buffer_span(&bytes));
    buffer_free(&bytes);
    enum warm_fate fate =
        !manifest || !still_holds(manifest, request, rehash) ? WARM_STALE : WARM_REDONE;
    if (fate != WARM_STALE && !names_program(manifest, request)) {
        struct error error;
        path_format(path, "%s/pch", directory);
        trace_begin(worker->work_directory);
        trace_inherit(manifest);
        bool compiled =
            worker_run(worker, (struct compile_plan){request, .pch = path}, result, &error);
        *trace = trace_end();
        if (compiled && is_clean(worker, result) && !(*trace)->unstable && !leaks_name(result) &&
            !read_an_alias(*trace))
            fate = WARM_USED;
    }
    free(manifest);
    return fate;
}

const struct warm_method pch_method = {"pch", build, resume};
