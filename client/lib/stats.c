#include <stdio.h>

#include "client/lib/ask.h"
#include "client/lib/result.h"

wj_result *wj_stats(void (*each)(const char *name, unsigned long long value, void *context),
                    void *context)
{
    struct conversation conversation;
    struct error error;
    bool answered = ask_simply(&conversation, "stats", true, &error);
    for (size_t i = 0; answered && each && i < conversation.reply.body->via.map.size; i++) {
        const msgpack_object_kv *pair = &conversation.reply.body->via.map.ptr[i];
        struct span key = get_bytes(&pair->key);
        char name[64];
        snprintf(name, sizeof name, "%.*s", SPAN_ARG(key));
        each(name, get_uint(&pair->val), context);
    }
    hang_up(&conversation);
    return answered ? result_of_failure(WJ_OK, "", NULL) : result_of_error(&error, NULL);
}
