/* Collects all the source text that went into a compile: the program, its headers, its options
 * and the compiler's environment variables. Other modules search the texts to judge whether a
 * result can depend on a path. This runs in a job, and frees nothing. */
#ifndef SERVER_WORKER_COMPILED_TEXTS_H
#define SERVER_WORKER_COMPILED_TEXTS_H

#include "protocol/request.h"
#include "server/manifest/manifest.h"

enum text_origin {
    TEXT_SOURCE, /* the program, or a name expression, which is compiled as part of the program */
    TEXT_IN_MEMORY, /* an in-memory header or an environment variable */
    TEXT_OPTION,    /* written as a #define, since any option may be the argument of a -D */
    TEXT_FILE,      /* a header on disk */
};

struct compiled_text {
    enum text_origin origin;
    struct span title; /* for messages: the path of a file, or words such as "an option" */
    struct span text;
    /* For the caller to set, if the text lies in a directory that is elsewhere for other requests
     * that share the result: a base directory or a temporary directory. __FILE__ then differs for
     * those. */
    bool moves;
};

struct compiled_texts {
    struct compiled_text *items;
    size_t count;
    const char *changed; /* the path of a file that has changed since the compile, or NULL */
};

/* Returns the texts of `request`, and of each header in `manifest`. Reads each header from disk
 * again, unless an earlier call has read the same contents, whose `text` is then returned again. */
struct compiled_texts compiled_texts_gather(const struct request *request,
                                            const struct manifest *manifest);

#endif
