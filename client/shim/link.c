#include "client/shim/link.h"

#include <errno.h>

#include "client/shim/service.h"
#include "common/files.h"

struct tracked_handle *link_add(struct intercepted_call *call, intptr_t *status)
{
    struct tracked_handle *tracked = tracked_find(call->arguments[0]);
    if (tracked)
        service_run_deferred(tracked, call->name);
    *status = call_forward(call);
    if (!tracked)
        return NULL;
    if (!succeeded(*status))
        tracked_bypass(tracked, "the linker refused an input");
    if (tracked->finished || tracked->bypass_reason)
        return NULL;
    return tracked;
}

void link_add_file(struct tracked_handle *tracked, const char *path)
{
    struct buffer bytes = {0};
    if (file_read_within(path, FRAME_LIMIT, &bytes))
        wj_request_add_input(tracked->request, path, bytes.data, bytes.size);
    else if (errno == EFBIG)
        tracked_bypass(tracked, "an input file is over the limit of 1 GiB");
    else
        tracked_bypass(tracked, "an input file cannot be read again");
    buffer_free(&bytes);
}
