/* wj_stats(), which asks the daemon for the counters that `warmjit stats` shows. */
#include <stdio.h>

#include "client/lib/admin_call.h"
#include "client/lib/result.h"

wj_result *wj_stats(void (*each)(const char *name, unsigned long long value, void *context),
                    void *context)
{
    struct admin_call admin;
    struct error error;
    bool answered = admin_call_simple(&admin, "stats", true, &error);
    for (size_t i = 0; answered && each && i < admin.reply.body->via.map.size; i++) {
        const msgpack_object_kv *pair = &admin.reply.body->via.map.ptr[i];
        struct span key = get_bytes(&pair->key);
        char name[64];
        snprintf(name, sizeof name, "%.*s", SPAN_ARG(key));
        each(name, get_uint(&pair->val), context);
    }
    admin_call_end(&admin);
    if (!answered)
        return result_of_error(&error, NULL);
    return result_of_failure(WJ_OK, "", NULL);
}
