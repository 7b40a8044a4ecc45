#include "server/worker/manifest_builder.h"

#include "common/files.h"
#include "server/base/alloc.h"
#include "server/manifest/real_path.h"

/* Returns the relative path that the compiler may have made `path` from, by prefixing the
 * working directory. Returns a span without data if there is no such path. */
static struct span relative_form(const struct worker *worker, const struct request *request,
                                 struct span path)
{
    if (!worker->makes_paths_absolute || !path_is_under(path, request->cwd))
        return (struct span){0};
    struct span rest = span_from(path, request->cwd.size);
    while (span_starts(rest, span_of("/")))
        rest = span_from(rest, 1);
    if (!rest.size)
        return span_of(".");
    return rest;
}

/* Returns whether `dependency` cannot affect the result. NVRTC has the program and its built-in
 * headers in memory, yet looks for files with their names. It wants a modification time for line
 * information, and an identity for #pragma once. If neither is used, leaving such paths out lets
 * all kernels on the same headers share a manifest, from any directory. */
static bool is_irrelevant(const struct worker *worker, const struct request *request,
                          const struct dependency *dependency, struct span relative)
{
    return !dependency->opened && !(request->traits & TRAIT_TIMES) &&
           worker->backend->is_in_memory &&
           worker->backend->is_in_memory(request, span_of(dependency->path), relative);
}

/* Completes the details (struct dependency_details) that a manifest needs if GCC's preprocessor
 * may have read the headers. */
static void add_details(const struct request *request, struct manifest *manifest)
{
    manifest->has_details = true;
    for (size_t i = 0; i < manifest->count; i++) {
        struct dependency *dependency = &manifest->dependencies[i];
        struct dependency_details *details = &dependency->details;
        details->executable =
            dependency->state.executable && (dependency->is_code || !dependency->state.hashed);
        /* Clang refuses a precompiled header once any file inside has a different mtime. */
        struct span extension = path_extension(span_of(dependency->path));
        if (dependency->state.hashed && (span_is(extension, ".pch") || span_is(extension, ".gch")))
            manifest->timed = true;
        /* The source's real path is in the key already. */
        if (span_is(request->name, dependency->path))
            details->real_path = REAL_PATH_UNKNOWN;
        /* GCC uses a file's real path if that is shorter than the path as spelled. For a relative
         * path, the outcome depends on the working directory. */
        if (dependency->path[0] != '/' && details->real_path > REAL_PATH_SAME)
            manifest->directory = xstring(request->cwd);
    }
}

struct manifest manifest_build(const struct worker *worker, const struct request *request,
                               const struct trace *trace)
{
    struct manifest traced = trace_manifest(trace);
    struct manifest manifest = {.dependencies =
                                    xcalloc(2 * traced.count, sizeof(struct dependency)),
                                .timed = request->traits & TRAIT_TIMES};
    for (const struct dependency *dependency = traced.dependencies;
         dependency < traced.dependencies + traced.count; dependency++) {
        struct span relative = relative_form(worker, request, span_of(dependency->path));
        if (is_irrelevant(worker, request, dependency, relative))
            continue;
        manifest.dependencies[manifest.count++] = *dependency;
        /* The trace does not show whether the request spelled this path in full or relative. An
         * absent file is recorded under both spellings. A file that exists cannot be, because its
         * path may be in the output, so the manifest is tied to the working directory. */
        if (relative.data && dependency->state.kind == PATH_ABSENT)
            manifest.dependencies[manifest.count++] =
                (struct dependency){.path = xstring(relative), .state = dependency->state};
        else if (relative.data && !manifest.directory)
            manifest.directory = xstring(request->cwd);
    }
    if (worker->backend->prune)
        worker->backend->prune(&manifest);
    if (trace->ran_program)
        add_details(request, &manifest);
    manifest_link(&manifest);
    return manifest;
}
