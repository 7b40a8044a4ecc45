/* A back end loads and runs one compiler in a worker. A worker is a parent process that loads the
 * compiler once, and forks a child for each job. Each library in common/compiler_list.h has its own
 * back end in this folder, and program.c provides the back ends of all programs. */
#ifndef SERVER_WORKER_COMPILERS_BACKEND_H
#define SERVER_WORKER_COMPILERS_BACKEND_H

#include "protocol/worker.h"
#include "server/manifest/manifest.h"

/* What a back end has learnt by loading the compiler. */
struct compiler_info {
    char title[64];
    char test_option[64]; /* the option that the self-test of snapshots compiles with */
    /* A file that the compiler looks for in the working directory during every compile, or NULL.
     * The spelling of that path in the trace shows whether the compiler makes paths absolute. */
    const char *probed_name;
};

struct step_driver;

/* What a back end needs for one job. */
struct compile_plan {
    const struct request *request;
    const char *temporary; /* the job's own directory, or NULL if creating it failed */
    /* `request` is a stand-in that a compile with snapshots starts with. Both `request` and
     * `temporary` then change during the compile. */
    bool is_stand_in;
    /* The rest is for a program, whose processes the worker's supervisor does not see. */
    const char *work_directory;       /* the worker's directory, which outlasts the job */
    uint64_t memory;                  /* the limit in bytes, or 0 */
    bool serves_cache;                /* the worker belongs to a daemon, and not to a client */
    const struct step_driver *driver; /* gives orders to the program's steps, unless NULL */
    bool is_self_test;                /* the result is only compared, so nothing need be withheld */
};

struct backend {
    /* load() and warm_up() run in the parent. load() must pass each file that affects the output to
     * libraries_note() before opening the file. warm_up() is optional, and is skipped in a worker
     * that serves one job. */
    bool (*load)(const char *library, struct compiler_info *info, struct error *error);
    bool (*warm_up)(const char *scratch, struct compiler_info *info, struct error *error);

    /* compile() runs in a child that exits soon after, so nothing in `result` is ever freed. An
     * error in the source is a result, not a failure. compile() fails only if the compiler's answer
     * says more about this process than about the request. The error is ERROR_HANDBACK if `result`
     * holds that answer all the same. */
    bool (*compile)(const struct compile_plan *plan, struct result *result, struct error *error);
    /* link() does the same for a request with inputs. A back end may lack compile() or link(). */
    bool (*link)(const struct compile_plan *plan, struct result *result, struct error *error);
    /* Optional: whether the compiler has the file `path` in memory, and looks on disk only to learn
     * an identity and a time. If the compiler has made `path` absolute, `relative` is the part
     * after the working directory. */
    bool (*is_in_memory)(const struct request *request, struct span path, struct span relative);
    /* Optional: removes the dependencies that can be shown to have had no effect. */
    void (*prune)(struct manifest *manifest);
    /* Optional: whether the working directory may be in the output, though not in the key. */
    bool (*names_directory)(const struct request *request, const struct result *result);
    /* Optional: makes the manifest hold for the other requests with this key that would get the
     * same result, and for no others; see server/manifest/spellings.h. */
    void (*generalize)(const struct request *request, struct result *result,
                       struct manifest *manifest);
};

#define X(NAME, name) extern const struct backend name##_backend;
COMPILERS(X)
#undef X

/* ---- Helpers for back ends. Results are allocated, and last until the job's process exits. ----
 */

/* Returns `list` as an array of C strings, after `spare` empty slots. */
const char **strings_of(struct spans list, size_t spare);
/* Returns the value of the last option that is named in `names`, which ends with NULL; or no span.
 */
struct span option_value(struct spans options, const char *const *names);
/* Fills in a result for a request that warmjit refuses on the compiler's behalf, and
 * returns true. */
bool result_refuse(struct result *result, enum verdict verdict, int status, char *message);

/* Returns the lowered name that `lookup` gives for each expression. A name that is not found is
 * empty. */
struct spans lowered_names(int (*lookup)(void *program, const char *expression, const char **name),
                           void *program, struct spans expressions);

/* A pair of functions that give the size and then the bytes of an output or a log. */
struct getter {
    int (*size)(void *handle, size_t *size);
    int (*get)(void *handle, char *bytes);
};

/* Returns the bytes that `getter` gives for `handle`. Returns no span if a function is missing or
 * fails, or if there is nothing but a NUL. */
struct span getter_fetch(const struct getter *getter, void *handle);
/* Likewise fetches text, without any final NUL. Returns an empty span instead of no span. */
struct span getter_fetch_text(const struct getter *getter, void *handle);

#endif
