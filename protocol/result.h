/* The result of a compile or link: the compiler's status, logs and outputs. A result is encoded as
 * a msgpack map, which is the same when a worker sends the result, when the cache stores the
 * result, and when the daemon replies to a client. A `struct result` owns no memory. */
#ifndef PROTOCOL_RESULT_H
#define PROTOCOL_RESULT_H

#include "protocol/wire.h"

/* X(constant, wire name). For each vendor, the kinds that a GPU can load come first. The public
 * wj_output has the same order. */
#define OUTPUT_KINDS(X)          \
    X(OUTPUT_CUBIN, "cubin")     \
    X(OUTPUT_PTX, "ptx")         \
    X(OUTPUT_LTOIR, "ltoir")     \
    X(OUTPUT_OPTIXIR, "optixir") \
    X(OUTPUT_HSACO, "hsaco")     \
    X(OUTPUT_BITCODE, "bitcode") \
    X(OUTPUT_TEXT, "text")

enum output_kind {
#define X(constant, name) constant,
    OUTPUT_KINDS(X)
#undef X
        OUTPUT_COUNT
};

/* A set of outputs is a mask with bit `1 << kind` for each member. The empty set, OUTPUTS_FIRST,
 * asks for the first output that the compiler produced. */
enum { OUTPUTS_FIRST = 0, OUTPUTS_ALL = (1 << OUTPUT_COUNT) - 1, OUTPUTS_NONE = OUTPUTS_ALL + 1 };

enum verdict {
    VERDICT_OK,
    VERDICT_SOURCE, /* the source does not compile, or the inputs do not link */
    VERDICT_USAGE,  /* the compiler refused an option or an argument */
};

/* How the daemon obtained a result. The public wj_cache has the same order. */
enum outcome { OUTCOME_HIT, OUTCOME_MISS, OUTCOME_JOINED, OUTCOME_BYPASS, OUTCOME_COUNT };

struct named_file {
    struct span name; /* a base name, with no directory */
    struct span bytes;
};

struct named_files {
    struct named_file *items;
    size_t count;
};

struct result {
    enum verdict verdict;
    int status;           /* the compiler's own status code */
    struct span message;  /* warmjit's explanation of a failure, if the log is not enough */
    struct span log;      /* the compiler's log, or a linker's error log */
    struct span info_log; /* a linker's info log */
    struct span printed;  /* what went to standard output or error instead of a log */
    struct spans lowered; /* the lowered name of each name expression */
    struct span outputs[OUTPUT_COUNT];
    /* The result may differ from what the client's own compile would give, for the reason in
     * `message`, and so has no code. A client that used a scratch name asks again under the real
     * name; any other client runs the compiler directly. */
    bool withheld;

    /* Only for a compiler that is not a library. A compiler program's standard error goes in
     * `log`. */
    struct named_files files;
    struct span depfile;
    struct spans variables; /* variables that the compiler read but was not given, so saw unset */
    /* The paths below SEARCH_DIRECTORY and SCRATCH_DIRECTORY at which the compiler found nothing,
     * sorted. The result holds only for a caller that has nothing there either. A last item
     * stands for all the paths that the compiler tried; see program_reads.h. */
    struct spans probes;

    /* Present only in a reply. Times are in nanoseconds. */
    int64_t spared_time;   /* what a snapshot spared the compile, whenever the compile ran */
    int64_t saved_time;    /* the waiting that the cache has saved this client */
    bool is_framework_hit; /* the framework's own cache would have answered too */
    struct span ahead;     /* what was compiled ahead; see client/lib/request_log.h */

    /* Details for `warmjit report`, present only in a reply to a request that set `describe`. */
    struct span kernels;
    struct span entry;
    struct span miss_reason;

    /* Present only in a reply to a request that set `verifies`. Identifies the cached results
     * behind the reply, so that the client can report a wrong result in a "condemn" frame. */
    struct span receipt;
};

/* Writes `result`, with the requested set of `outputs`, into a map that the caller has begun. Large
 * spans are lent, not copied (see put_loan()), and must outlive the writer. */
void result_put(struct writer *writer, const struct result *result, unsigned outputs);
/* Marks `result` as withheld, and clears everything except the verdict, status and variables.
 * `reason` becomes the message, and is not copied. */
void result_withhold(struct result *result, const char *reason);
/* Drops the outputs that result_put() would not write for this set of `outputs`. */
void result_narrow(struct result *result, unsigned outputs);
/* Reads a result from `map`, a value in `document`. The result points into the document and the
 * parsed bytes. */
bool result_get(struct result *result, struct document *document, wire_value map,
                struct error *error);

const char *output_name(enum output_kind kind);
/* outputs_put() and outputs_get() convert between a set of outputs and a list of wire names. */
void outputs_put(struct writer *writer, unsigned outputs);
unsigned outputs_get(wire_value list);

const char *outcome_name(enum outcome outcome);
/* Returns the outcome with this wire name. An unknown name gives OUTCOME_BYPASS. */
enum outcome outcome_parse(struct span name);

#endif
