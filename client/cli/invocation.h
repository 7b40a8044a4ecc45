/* What `compile`, `link` and the views have in common: most of their options, and all that follows
 * the request. */
#ifndef CLIENT_CLI_INVOCATION_H
#define CLIENT_CLI_INVOCATION_H

#include <warmjit/warmjit.h>

#include "client/cli/cli.h"
#include "common/buffer.h"

enum {
    OPTION_ARCH = 256,
    OPTION_EMIT,
    OPTION_NAME,
    OPTION_EXPRESSION,
    OPTION_HEADER,
    OPTION_COMPILER,
    OPTION_LTO,
    OPTION_TIMEOUT,
    OPTION_JSON,
    OPTION_TOOL,                    /* plus a wj_tool */
    OPTION_VIEW = OPTION_TOOL + 32, /* plus a wj_view */
};

#define INVOCATION_SHORT_OPTIONS "o:I:D:"
#define INVOCATION_OPTIONS                                                     \
    {"arch", required_argument, NULL, OPTION_ARCH},                            \
        {"emit", required_argument, NULL, OPTION_EMIT},                        \
        {"name-expr", required_argument, NULL, OPTION_EXPRESSION},             \
        {"header", required_argument, NULL, OPTION_HEADER},                    \
        {"std-headers", no_argument, NULL, OPTION_TOOL + WJ_TOOL_STD_HEADERS}, \
        {"wrap", no_argument, NULL, OPTION_TOOL + WJ_TOOL_WRAP},               \
        {"hipify", no_argument, NULL, OPTION_TOOL + WJ_TOOL_HIPIFY},           \
        {"timeout", required_argument, NULL, OPTION_TIMEOUT},                  \
    {                                                                          \
        "json", no_argument, NULL, OPTION_JSON                                 \
    }

/* An operand, or an option that may come many times. Their order matters. */
struct item {
    int option;
    const char *value;
};

struct invocation {
    const char *arch;
    const char *name;
    const char *out;
    int emit; /* an output kind, or -1 for the first */
    wj_view view;
    int timeout;
    bool lto;
    bool json;
    struct item *items;
    size_t item_count;
    size_t operand_count;
    char **rest; /* what follows "--"; it ends with NULL */
};

/* Returns a request without its target, output or `rest`; or NULL with an error. */
typedef wj_request *request_maker(const struct invocation *call, struct error *error);

request_maker invocation_make_compile, invocation_make_link;

/* Reads the arguments and makes the whole request, or returns NULL. Free `call->items`
 * either way. */
wj_request *invocation_read(struct invocation *call, struct arguments *arguments,
                            request_maker *make, struct error *error);
/* Reads the arguments, makes and runs the request, and reports. Returns the exit status. */
int invocation_run(struct arguments *arguments, request_maker *make);

/* The same for a command that prints a source, by default in this view. It needs no target. */
int invocation_show(struct arguments *arguments, request_maker *make, wj_view view);

/* A request to compile `text`, which was read from `file`, with the -I, -D and so on of `call`. */
wj_request *invocation_compile(const struct invocation *call, const char *file, struct span text,
                               bool with_expressions, struct error *error);

#endif
