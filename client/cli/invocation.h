/* The command line that `compile`, `link`, `expand` and `wrap` share, and that the lines of a plan
 * use too. The arguments are first parsed into a struct invocation. The command's request_maker
 * then builds a request from the operands, and the common options are applied to that request. */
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

/* An operand, or an option that may be repeated. Items keep the order of the command line. */
struct item {
    int option;
    const char *value;
};

struct invocation {
    const char *compiler;
    const char *arch;
    const char *name;
    const char *out;
    int emit; /* an enum output_kind, or -1 for the compiler's default output */
    wj_view view;
    int timeout; /* in milliseconds, or WJ_FOREVER */
    bool lto;
    bool json;
    struct item *items;
    size_t item_count;
    size_t operand_count;
    char **rest; /* the compiler options after "--", and then NULL */
};

/* Builds a request from the `items` of `call`, leaving out the target, the output and `rest`.
 * Returns NULL with an error on failure. */
typedef wj_request *request_maker(const struct invocation *call, struct error *error);

request_maker invocation_make_compile, invocation_make_link;

/* Parses `arguments` into `call`, and returns the complete request, or NULL with an error. The
 * caller frees the request, and frees `call->items` whether or not this succeeds. */
wj_request *invocation_read(struct invocation *call, struct arguments *arguments,
                            request_maker *make, struct error *error);
/* Like invocation_read(), for a command that prints a source view and so needs no target. `view` is
 * the default, which an option may change. */
wj_request *invocation_read_view(struct invocation *call, struct arguments *arguments,
                                 request_maker *make, wj_view view, struct error *error);

/* Returns a new request to compile `text`, which was read from `file`, or NULL with an error. The
 * request has the -I, -D and similar options of `call`, and --name-expr if `with_expressions`. */
wj_request *invocation_compile(const struct invocation *call, const char *file, struct span text,
                               bool with_expressions, struct error *error);

#endif
