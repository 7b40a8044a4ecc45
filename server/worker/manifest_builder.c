#include "server/worker/manifest_builder.h"

#include "common/files.h"
#include "server/base/alloc.h"
#include "server/manifest/real_path.h"

/* The path as it may have been before the compiler made it absolute; or no span. */
static struct span relative_form(const struct worker *worker, const struct request *request,
                                 struct span path)
{
    if (!worker->makes_paths_absolute || !path_is_under(path, request->cwd))
        return (struct span){0};
    struct span rest = span_from(path, request->cwd.size);
    while (span_starts(rest, span_of("/")))
        rest = span_from(rest, 1);
    return rest.size ? rest : span_of(".");
}

/* NVRTC has the program and its built-in headers in memory, yet looks for files of their
 * names, to learn a time for line information and an identity for #pragma once. Where neither is in
 * play, leaving these out lets all kernels on the same headers share one manifest, from any
 * directory. */
static bool is_irrelevant(const struct worker *worker, const struct request *request,
                          const struct dependency *dependency, struct span relative)
{
    return !dependency->opened && !(request->traits & TRAIT_TIMES) &&
           worker->backend->is_in_memory &&
           worker->backend->is_in_memory(request, span_of(dependency->path), relative);
}

static void add_details(const struct request *request, struct manifest *manifest)
{
    manifest->has_details = true;
    for (size_t i = 0; i < manifest->count; i++) {
        struct dependency *dependency = &manifest->dependencies[i];
        struct dependency_details *details = &dependency->details;
        details->executable =
            dependency->state.executable && (dependency->is_code || !dependency->state.hashed);
        /* Clang refuses a precompiled header once a file in it has another mtime. */
        struct span extension = path_extension(span_of(dependency->path));
        if (dependency->state.hashed && (span_is(extension, ".pch") || span_is(extension, ".gch")))
            manifest->timed = true;
        /* The key has the source's real path. */
        if (span_is(request->name, dependency->path))
            details->real_path = REAL_PATH_UNKNOWN;
        /* GCC takes the real path if it is the shorter, which depends on the directory. */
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
        /* There is no telling whether the request spelled this path in full. An absence can be
         * claimed both ways. A file cannot, since its path may be in the output. */
        if (relative.data && dependency->state.kind == PATH_ABSENT)
            manifest.dependencies[manifest.count++] =
                (struct dependency){.path = xstring(relative), .state = dependency->state};
        else if (relative.data && !manifest.directory)
            manifest.directory = xstring(request->cwd);
    }
    if (worker->backend->prune)
        worker->backend->prune(&manifest);
    if (worker->backend->needs_details)
        add_details(request, &manifest);
    manifest_link(&manifest);
    return manifest;
}
