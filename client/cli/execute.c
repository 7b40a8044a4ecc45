#include "client/cli/execute.h"

#include <stdlib.h>

#include "client/cli/conclude.h"
#include "client/cli/region_hint.h"

int execute_view(struct arguments *arguments, request_maker *make, wj_view view)
{
    struct invocation call;
    struct error error;
    wj_request *request = invocation_read_view(&call, arguments, make, view, &error);
    wj_result *result = NULL;
    if (request)
        result = wj_compile(request, call.timeout);
    char *undefined = NULL;
    if (result && !view)
        undefined = hint_undefined_name(result);
    int status = conclude(&call, result, &error);
    if (undefined)
        hint_skipped_regions(request, undefined, call.timeout);
    free(undefined);
    wj_request_free(request);
    free(call.items);
    return status;
}

int execute_request(struct arguments *arguments, request_maker *make)
{
    return execute_view(arguments, make, WJ_VIEW_NONE);
}
