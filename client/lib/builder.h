/* The inside of wj_request: what the caller has said. encode.c turns it into a frame. */
#ifndef CLIENT_LIB_BUILDER_H
#define CLIENT_LIB_BUILDER_H

#include <warmjit/warmjit.h>

#include "protocol/request.h"

/* One of a link's inputs: a unit; or else bytes; or else the file called `name`. */
struct input {
    struct span name;
    struct span data;
    wj_request *unit;
};

/* Each span in it ends with a NUL. */
struct wj_request {
    msgpack_zone *arena; /* holds every string */
    struct span arch;
    struct span library;
    struct buffer options; /* this and the other lists are arrays of struct span */
    unsigned outputs;

    struct span name;
    struct span source;
    struct buffer header_names;
    struct buffer header_texts;
    struct buffer name_expressions;
    unsigned tools;
    enum source_view view;

    bool links;
    bool lto;
    struct buffer inputs; /* an array of struct input */

    /* Set by the shim alone. Its request is as the program made it: no option is implied, every
     * output is wanted, and the caller has the compiler at hand, so there is no worker of its own
     * to fall back on. */
    const struct compiler *compiler;
    struct spans companions; /* borrowed */

    wj_status status; /* of the first call that failed */
    struct error error;
};

static inline struct spans list_of(const struct buffer *list)
{
    return (struct spans){(struct span *)(void *)list->data, list->size / sizeof(struct span)};
}

static inline const struct input *inputs_of(const wj_request *request, size_t *count)
{
    *count = request->inputs.size / sizeof(struct input);
    return (const void *)request->inputs.data;
}

#endif
