/* All the source text that went into a compile, for judging what a result may depend on. It runs in
 * a job, and frees nothing. */
#ifndef SERVER_WORKER_COMPILED_TEXTS_H
#define SERVER_WORKER_COMPILED_TEXTS_H

#include "protocol/request.h"
#include "server/manifest/manifest.h"

enum text_origin {
    TEXT_SOURCE,    /* the program, or a name expression, which is compiled as a part of it */
    TEXT_IN_MEMORY, /* an in-memory header or a variable */
    TEXT_OPTION,    /* as a #define, since any option may be the value of a -D before it */
    TEXT_FILE,
};

struct compiled_text {
    enum text_origin origin;
    struct span title; /* the path of a file, or words such as "an option" */
    struct span text;
    bool moves; /* for the caller to set: __FILE__ in this text would be another elsewhere */
};

struct compiled_texts {
    struct compiled_text *items;
    size_t count;
    const char *changed; /* a file that is no longer as the compiler read it, or NULL */
};

/* Reads each header in `manifest` again. */
struct compiled_texts compiled_texts_gather(const struct request *request,
                                            const struct manifest *manifest);

#endif
