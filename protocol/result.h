/* What a compiler answered. The same map is sent by workers, stored, and sent on to clients. */
#ifndef PROTOCOL_RESULT_H
#define PROTOCOL_RESULT_H

#include "protocol/wire.h"

/* X(constant, name), each vendor's loadable ones first. The public wj_output has the same order. */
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

/* A set of outputs has bit `1 << kind` for each. The empty set means the first that exists. */
enum { OUTPUTS_FIRST = 0, OUTPUTS_ALL = (1 << OUTPUT_COUNT) - 1, OUTPUTS_NONE = OUTPUTS_ALL + 1 };

enum verdict {
    VERDICT_OK,
    VERDICT_SOURCE, /* the source does not compile, or the inputs do not link */
    VERDICT_USAGE,  /* the compiler refused an option or an argument */
};

/* How the daemon came by a result. The public wj_cache has the same order. */
enum outcome { OUTCOME_HIT, OUTCOME_MISS, OUTCOME_JOINED, OUTCOME_BYPASS, OUTCOME_COUNT };

struct named_file {
    struct span name; /* it has no directory */
    struct span bytes;
};

struct named_files {
    struct named_file *items;
    size_t count;
};

struct result {
    enum verdict verdict;
    int status;           /* the compiler's own code */
    struct span message;  /* warmjit's one line on a failure, where the log does not say enough */
    struct span log;      /* for a linker, its error log */
    struct span info_log; /* a linker's */
    struct span printed;  /* what went to standard output or error instead of a log */
    struct spans lowered; /* one for each name expression */
    struct span outputs[OUTPUT_COUNT];
    /* This is not the answer, for the reason in `message`. The caller asks again under its real
     * name if it has used a scratch name, and otherwise runs the compiler itself. */
    bool withheld;

    /* Of a compiler that is no library. A program's standard error is its `log`. */
    struct named_files files;
    struct span depfile;
    struct spans variables; /* those that it read and was not given; it took them to be unset */

    /* What a reply to a client says beside the result, if it was asked to describe that. */
    struct span kernels;
    struct span entry;
    struct span miss_reason;

    /* In a reply to a client that verifies: names the cached results, for a "condemn" frame. */
    struct span receipt;
};

/* Writes its fields into a map that the caller has begun, lending the large ones. */
void result_put(struct writer *writer, const struct result *result, unsigned outputs);
/* Leaves only the status, the variables and `reason`, which must last. */
void result_withhold(struct result *result, const char *reason);
/* Drops the outputs that result_put() would not have written. */
void result_narrow(struct result *result, unsigned outputs);
bool result_get(struct result *result, struct document *document, wire_value map,
                struct error *error);

const char *output_name(enum output_kind kind);
void outputs_put(struct writer *writer, unsigned outputs);
unsigned outputs_get(wire_value list);

const char *outcome_name(enum outcome outcome);
enum outcome outcome_parse(struct span name);

#endif
