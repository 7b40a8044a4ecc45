/* What `compile`, `link` and the views have in common: most of their options, and the request that
 * those make. */
#ifndef CLIENT_CLI_INVOCATION_H
#define CLIENT_CLI_INVOCATION_H

#include <warmjit/warmjit.h>

#include "client/cli/arguments.h"
#include "common/buffer.h"

enum {
    OPTION_ARCH = 256,
    OPTION_COMPILER,
    OPTION_EMIT,
    OPTION_NAME,
    OPTION_EXPRESSION,
    OPTION_HEADER,
    OPTION_COMPILER_OPTION,
    OPTION_LTO,
    OPTION_TIMEOUT,
    OPTION_JSON,
    OPTION_TOOL,                    /* plus a wj_tool */
    OPTION_VIEW = OPTION_TOOL + 32, /* plus a wj_view */
};

/* clang-format off */
/* Rows that the tables of these commands share. */
#define SOURCE_ROWS \
    {"-I", NULL, "DIR", 'I', COMPLETE_DIRECTORIES, "search DIR for headers"}, \
    {"-D", NULL, "NAME[=VALUE]", 'D', COMPLETE_NOTHING, "define a macro"}, \
    {NULL, "--header", "NAME=FILE", OPTION_HEADER, COMPLETE_FILES, \
     "pass FILE's text as the in-memory header NAME"}, \
    FLAG_ROW("--std-headers", OPTION_TOOL + WJ_TOOL_STD_HEADERS, \
             "supply <cstdint>, <type_traits> and the like"), \
    FLAG_ROW("--hipify", OPTION_TOOL + WJ_TOOL_HIPIFY, \
             "translate the source and its headers from CUDA to HIP")
#define WRAP_ROW \
    FLAG_ROW("--wrap", OPTION_TOOL + WJ_TOOL_WRAP, \
             "generate a kernel for each marked device function")
#define NAME_ROW \
    {NULL, "--name", "NAME", OPTION_NAME, COMPLETE_NOTHING, "name the program this instead of FILE"}
#define TIMEOUT_ROW \
    {NULL, "--timeout", "DURATION", OPTION_TIMEOUT, COMPLETE_NOTHING, \
     "give up after this long, such as 30s"}
/* For the commands that print a view of their source. */
#define VIEW_ROWS \
    {NULL, "--arch", "TARGET", OPTION_ARCH, COMPLETE_NOTHING, \
     "whose macros to predefine; the default is NVRTC's own"}, \
    {"-o", NULL, "OUT", 'o', COMPLETE_FILES, "where to write, instead of standard output"}, \
    SOURCE_ROWS, NAME_ROW, TIMEOUT_ROW
/* clang-format on */

/* An operand, or an option that may come many times. Their order matters. */
struct item {
    int option;
    const char *value;
};

struct invocation {
    const char *compiler;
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
/* The same for a command that prints a source, by default in this view. It needs no target. */
wj_request *invocation_read_view(struct invocation *call, struct arguments *arguments,
                                 request_maker *make, wj_view view, struct error *error);

/* A request to compile `text`, which was read from `file`, with the -I, -D and so on of `call`. */
wj_request *invocation_compile(const struct invocation *call, const char *file, struct span text,
                               bool with_expressions, struct error *error);

#endif
