/* A back end runs one compiler. Each row of common/compiler_list.h has one, in this folder. */
#ifndef SERVER_WORKER_COMPILERS_BACKEND_H
#define SERVER_WORKER_COMPILERS_BACKEND_H

#include "protocol/worker.h"
#include "server/manifest/manifest.h"

/* What a back end has learnt by loading its compiler. */
struct compiler_info {
    char title[64];
    char test_option[64]; /* what the self-test of its tricks is to compile with */
    unsigned exposures;   /* see enum exposure */
    /* The name of a file that the compiler looks for, relative to the working directory, in every
     * compile. How it spells the path shows whether it makes relative paths absolute. NULL if there
     * is none. */
    const char *probed_name;
};

struct compile_plan {
    const struct request *request;
    const char *temporary; /* the job's own directory, or NULL if none could be made */
    /* The request is not the real one, and is changed during the compile. So is `temporary`. */
    bool is_stand_in;
    /* For a program, whose processes the supervisor does not see. */
    const char *work_directory; /* it outlasts the job */
    uint64_t memory;            /* the limit, or 0 */
    bool serves_cache;
};

struct backend {
    /* These two run in the parent. load() passes each file that shapes the output to
     * libraries_note(), before it opens it. warm_up() is optional, and is skipped in a worker that
     * serves one job. */
    bool (*load)(const char *library, struct compiler_info *info, struct error *error);
    bool (*warm_up)(const char *scratch, struct compiler_info *info, struct error *error);

    /* This runs in a child that exits soon after, so nothing in `result` is ever freed. It fails
     * only when the compiler's answer says more about this process than about the request:
     * with ERROR_HANDBACK if `result` holds that answer all the same. */
    bool (*compile)(const struct compile_plan *plan, struct result *result, struct error *error);
    /* Likewise, for a request with inputs. A back end may lack either. */
    bool (*link)(const struct compile_plan *plan, struct result *result, struct error *error);
    const struct tricks *tricks; /* NULL if it has no snapshots */
    /* Optional: whether the compiler has this file in memory, and looks for one of the same name
     * only to learn its identity and time. `path` may have been made absolute; `relative` is then
     * the rest. */
    bool (*is_in_memory)(const struct request *request, struct span path, struct span relative);
    /* Optional: removes the dependencies that can be shown to have had no effect. */
    void (*prune)(struct manifest *manifest);
    /* Optional: whether the working directory may be in the output, though not in the key. */
    bool (*names_directory)(const struct request *request, const struct result *result);
    bool needs_details; /* its manifests have them; see struct dependency_details */
};

#define X(NAME, name) extern const struct backend name##_backend;
COMPILERS(X)
#undef X

const struct backend *backend_for(const struct compiler *compiler);

/* ---- For back ends. ---- */

/* C strings, with room for `spare` more in front. */
const char **strings_of(struct spans list, size_t spare);
/* The value of the last option that has one of these `names`, which end with NULL; or no span. */
struct span option_value(struct spans options, const char *const *names);
/* Fills in a result for a request that warmjit refuses on the compiler's behalf, and
 * returns true. */
bool result_refuse(struct result *result, enum verdict verdict, int status, char *message);

/* Asks `lookup` for each expression's lowered name, which is empty if there is none. */
struct spans lowered_names(int (*lookup)(void *program, const char *expression, const char **name),
                           void *program, struct spans expressions);

/* A pair of functions that give the size and then the bytes of something. */
struct getter {
    int (*size)(void *handle, size_t *size);
    int (*get)(void *handle, char *bytes);
};

/* No span if either is missing or fails, or if there is nothing but a NUL. */
struct span getter_fetch(const struct getter *getter, void *handle);
/* Without its final NUL, if it has one. Empty, rather than no span. */
struct span getter_fetch_text(const struct getter *getter, void *handle);

#endif
