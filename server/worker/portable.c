#include "server/worker/portable.h"

#include "server/base/alloc.h"
#include "server/worker/file_macros.h"
#include "server/worker/portable_checks.h"
#include "server/worker/portable_manifest.h"
#include "server/worker/portable_text.h"
#include "server/worker/trace/trace.h"

static bool may_be_portable(const struct request *request)
{
    return request->base_dirs.count && request_can_move(request);
}

void portable_prepare(const struct request *request)
{
    if (!may_be_portable(request) && !request->scratch)
        return;
    struct portability portability = {.request = request, .bases = request->base_dirs};
    struct manifest traced = trace_manifest(trace_so_far());
    struct compiled_texts texts = compiled_texts_gather(request, &traced);
    for (size_t i = 0; i < texts.count && may_be_portable(request); i++)
        texts.items[i].moves = portability_moves(&portability, texts.items[i].title);
    file_macros_prepare(&texts);
}

void portable_conclude(const struct worker *worker, const struct request *request,
                       struct result *result, struct manifest *manifest)
{
    if (!may_be_portable(request))
        return;
    struct portability portability = {.request = request, .bases = request->base_dirs};
    struct request portable_request = *request;
    msgpack_zone *arena = xarena_new();
    portability.named = request_make_portable(&portable_request, arena);
    portability.used = portability.named;

    struct manifest moved =
        portable_manifest(&portability, manifest, worker->makes_paths_absolute, arena);
    if (!portability.used)
        return;
    if (request_has_real_outputs(request))
        portability_rule_out(&portability, "its result depends on the names of its outputs");
    portable_check_outputs(&portability, result);
    portable_check_private_names(&portability, result);
    struct span log = portable_log(&portability, result->log);
    struct span depfile = portable_depfile(&portability, result->depfile);
    portable_check_texts(&portability, &portable_request, manifest, result);
    if (!portability.obstacle) {
        *manifest = moved;
        result->log = log;
        result->depfile = depfile;
    } else if (portability.named) {
        /* Only a portable key needs a pin. Any other key has the real paths. */
        manifest->pin =
            (struct pin){portability.named, base_dirs_digest(portability.bases, portability.named),
                         portability.obstacle};
    }
}
