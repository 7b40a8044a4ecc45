#include "server/worker/compilers/hiprtc_link.h"

#include <stdlib.h>

#include "server/base/alloc.h"
#include "server/worker/compilers/comgr.h"
#include "server/worker/compilers/hiprtc_setup.h"
#include "server/worker/compilers/host_search.h"

bool hiprtc_link(const struct compile_plan *plan, struct result *result, struct error *error)
{
    const struct request *request = plan->request;
    struct span target = {0};
    char *fault = hiprtc_check_target(request, &target);
    if (fault)
        return result_refuse(result, VERDICT_USAGE, HIPRTC_ERROR_INVALID_OPTION, fault);

    /* hiprtc passes the words of this variable only to the step that joins the bitcode. */
    struct span appended = span_of(getenv("HIPRTC_LINK_OPTIONS_APPEND"));
    struct link_options options = {{xcalloc(appended.size, sizeof(struct span)), 0},
                                   {xcalloc(request->options.count, sizeof(struct span)), 0}};
    while (appended.size) {
        struct span word = span_cut(&appended, ' ');
        if (word.size)
            options.linking.items[options.linking.count++] = word;
    }
    for (size_t i = 0; i < request->options.count; i++)
        if (!hiprtc_is_target_option(request->options.items[i]))
            options.generating.items[options.generating.count++] = request->options.items[i];
    bool answered = hiprtc_enter_temporary(plan->temporary, 0, span_of(""), error) &&
                    host_search_begin(request, error) &&
                    comgr_link(request, target, &options, result, error);
    if (answered)
        host_search_end(plan, result);
    free(options.linking.items);
    free(options.generating.items);
    return answered;
}
