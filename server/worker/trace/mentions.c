#include "server/worker/trace/mentions.h"

unsigned text_mentions(struct span text)
{
    unsigned mentions = 0;
    /* #pragma GCC dependency and #pragma clang dependency compare the mtimes of two files. */
    if (span_contains(text, "__DATE__") || span_contains(text, "__TIME__") ||
        span_contains(text, "__TIMESTAMP__") || span_contains(text, "GCC dependency") ||
        span_contains(text, "clang dependency"))
        mentions |= MENTIONS_TIME;
    if (span_contains(text, "__BASE_FILE__"))
        mentions |= MENTIONS_BASE_FILE;
    return mentions;
}

static unsigned list_mentions(struct spans list)
{
    unsigned mentions = 0;
    for (size_t i = 0; i < list.count; i++)
        mentions |= text_mentions(list.items[i]);
    return mentions;
}

unsigned request_mentions(const struct request *request)
{
    return text_mentions(request->source) | list_mentions(request->header_texts) |
           list_mentions(request->options) | list_mentions(request->name_expressions) |
           list_mentions(request->toolchain.environment);
}
