/* A request to compile or to link, as it travels from client to daemon to worker. It borrows all
 * its text. */
#ifndef PROTOCOL_REQUEST_H
#define PROTOCOL_REQUEST_H

#include "protocol/compiler.h"
#include "protocol/result.h"
#include "protocol/tools.h"

enum { REQUEST_LIST_LIMIT = 1 << 16, SOURCE_LIMIT = 256 << 20 };
#define SOURCE_TOO_LONG "is longer than the limit of 256 MiB"

/* No such directory exists, and so it holds no header. */
#define SCRATCH_DIRECTORY "/warmjit-scratch/"

/* Which compiler, and all that decides how it loads. One warm parent serves each. */
struct toolchain_spec {
    const struct compiler *compiler;
    struct span library;      /* an absolute path */
    struct spans companions;  /* files to load before it, since the caller has them loaded */
    struct span loader_path;  /* the caller's LD_LIBRARY_PATH */
    struct spans environment; /* "NAME=value" for each variable that the compiler reads, sorted */
};

/* What a link takes in: bytes, or a unit, which is a compile whose output they will be. */
struct link_input {
    struct span name; /* for the linker's messages */
    struct span data;
    struct request *unit;
};

/* The settings of the caller's job that say where else to look. None of it bears on the answer. */
struct sharing {
    struct spans bundles; /* absolute paths */
    struct span remote;   /* a URL, which may hold a password: never log or store it */
    bool read_only;       /* of the remote cache */
    bool background;      /* it yields to other requests, and wants entry ids instead of code */
};

struct request {
    struct toolchain_spec toolchain;
    struct span cwd;
    struct span pwd;       /* the variable PWD, if set */
    struct span time_zone; /* and TZ, for __DATE__ and __TIME__ */
    struct span name;      /* not given: the compiler's default */
    struct span
        scratch_name; /* if given, the caller's own; `name` is then under SCRATCH_DIRECTORY */
    struct span source;
    struct spans header_names;
    struct spans header_texts;
    struct spans options;
    struct spans name_expressions;
    unsigned tools;
    enum source_view view;
    bool links; /* and has inputs, in place of a source and all that goes with one */
    struct link_input *inputs;
    size_t input_count;
    struct sharing sharing; /* a unit has its link's */
    unsigned outputs;       /* which to send back: see OUTPUTS_FIRST */
    unsigned traits;        /* derived from the options by request_get() */
};

/* Writes a "compile" or "link" frame, for the caller to end. */
void request_put(struct writer *writer, uint64_t id, const struct request *request);
/* Checks every field, and names the one at fault. The arrays belong to the frame's document. */
bool request_get(struct request *request, struct frame *frame, struct error *error);

/* Calls for each option in turn that the compiler is to see, or the key to hold:
 *     for (size_t i = 0; request_next_option(request, &i); i++) use(request->options.items[i]); */
bool request_next_option(const struct request *request, size_t *index);

/* The program name for people to read; for a link, that of its first input. */
struct span request_title(const struct request *request);
bool request_has_units(const struct request *request);

#endif
