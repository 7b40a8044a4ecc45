#include "server/worker/evidence.h"

#include "common/files.h"
#include "server/base/alloc.h"

static unsigned list_mentions(struct spans list)
{
    unsigned mentions = 0;
    for (size_t i = 0; i < list.count; i++)
        mentions |= text_mentions(list.items[i]);
    return mentions;
}

unsigned evidence_mentions(const struct request *request)
{
    return text_mentions(request->source) | list_mentions(request->header_texts) |
           list_mentions(request->options) | list_mentions(request->name_expressions) |
           list_mentions(request->toolchain.environment);
}

/* The path as it may have been before the compiler made it absolute; or no span. */
static struct span relative_form(const struct session *session, const struct request *request,
                                 struct span path)
{
    if (!session->absolutizes || !path_is_under(path, request->cwd))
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
static bool is_irrelevant(const struct session *session, const struct request *request,
                          const struct fact *fact, struct span relative)
{
    return !fact->opened && !(request->traits & TRAIT_TIMES) && session->backend->is_in_memory &&
           session->backend->is_in_memory(request, span_of(fact->path), relative);
}

struct manifest evidence_gather(const struct session *session, const struct request *request,
                                const struct trace *trace)
{
    struct manifest traced = trace_facts(trace);
    struct manifest manifest = {.facts = xcalloc(2 * traced.count, sizeof(struct fact)),
                                .timed = request->traits & TRAIT_TIMES};
    for (const struct fact *fact = traced.facts; fact < traced.facts + traced.count; fact++) {
        struct span relative = relative_form(session, request, span_of(fact->path));
        if (is_irrelevant(session, request, fact, relative))
            continue;
        manifest.facts[manifest.count++] = *fact;
        /* There is no telling whether the request spelled this path in full. An absence can be
         * claimed both ways. A file cannot, since its path may be in the output. */
        if (relative.data && fact->seen.kind == PATH_ABSENT)
            manifest.facts[manifest.count++] =
                (struct fact){.path = xstring(relative), .seen = fact->seen};
        else if (relative.data && !manifest.directory)
            manifest.directory = xstring(request->cwd);
    }
    if (session->backend->prune)
        session->backend->prune(&manifest);
    manifest_link(&manifest);
    return manifest;
}

bool evidence_climbed(const struct trace *trace)
{
    struct manifest traced = trace_facts(trace);
    for (size_t i = 0; i < traced.count; i++) {
        struct span path = span_of(traced.facts[i].path);
        if (span_starts(path, span_of(SCRATCH_DIRECTORY)) && span_contains(path, "/../"))
            return true;
    }
    return false;
}
