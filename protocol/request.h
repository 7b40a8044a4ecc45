/* A compile request, as it travels from client to daemon to worker. It borrows all its text. */
#ifndef PROTOCOL_REQUEST_H
#define PROTOCOL_REQUEST_H

#include "protocol/compiler.h"
#include "protocol/result.h"

enum { REQUEST_FIELDS = 13, REQUEST_LIST_LIMIT = 1 << 16 };

/* Which compiler, and all that decides how it loads. One warm parent serves each. */
struct toolchain_spec {
    const struct compiler *compiler;
    struct span library;      /* an absolute path */
    struct span loader_path;  /* the caller's LD_LIBRARY_PATH */
    struct spans environment; /* "NAME=value" for each variable that the compiler reads, sorted */
};

struct request {
    struct toolchain_spec toolchain;
    struct span cwd;
    struct span pwd;  /* the variable PWD, if set */
    struct span name; /* not given: the compiler's default */
    struct span source;
    struct spans header_names;
    struct spans header_texts;
    struct spans options;
    struct spans name_expressions;
    unsigned outputs; /* which to send back: see OUTPUTS_FIRST */
    unsigned traits;  /* derived from the options by request_get() */
};

/* Writes REQUEST_FIELDS pairs into a map that the caller has begun. */
void request_put(struct writer *writer, const struct request *request);
/* Checks every field, and names the one at fault. */
bool request_get(struct request *request, struct document *document, wire_value map,
                 struct error *error);

/* Calls for each option in turn that the compiler is to see, or the key to hold:
 *     for (size_t i = 0; request_next_option(request, &i); i++) use(request->options.items[i]); */
bool request_next_option(const struct request *request, size_t *index);

/* The program name for people to read. */
struct span request_title(const struct request *request);

#endif
