/* Direct calls to comgr, the AMD library that hiprtc is built on: which targets exist, the
 * lowered names in a code object, and linking bitcode.
 *
 * hiprtc's own link functions need a GPU, to learn the target from. comgr_link() takes the same
 * steps as hiprtc, but for a target that the request names. */
#ifndef SERVER_WORKER_COMPILERS_COMGR_H
#define SERVER_WORKER_COMPILERS_COMGR_H

#include "server/worker/compilers/backend.h"

/* The values of hiprtcResult that the worker uses. */
enum {
    HIPRTC_SUCCESS = 0,
    HIPRTC_ERROR_INVALID_INPUT = 3,
    HIPRTC_ERROR_INVALID_OPTION = 5,
    HIPRTC_ERROR_COMPILATION = 6,
    HIPRTC_ERROR_LINKING = 100,
};

/* Loads the comgr that hiprtc will ask for, because hiprtc aborts if comgr is missing. `hiprtc`
 * is the handle of the library at the path `library`. Adds comgr, and the LLVM libraries that
 * comgr uses, to the compiler's identity (libraries.h). */
bool comgr_load(void *hiprtc, const char *library, struct error *error);
/* Returns comgr's version, such as "2.8". */
const char *comgr_version(void);
/* Returns a target that this comgr supports, for the warm-up compile. */
const char *comgr_any_target(void);

/* Returns NULL if comgr accepts `target`, such as "gfx90a:xnack-". Otherwise returns an
 * allocated message that says why not. */
char *comgr_check_target(struct span target);

/* Looks up in the code object `code` the symbol for each name expression, as hiprtc does, and
 * sets `lowered` to the symbols. Returns false if any symbol is missing. */
bool comgr_lower_names(struct span code, struct spans expressions, struct spans *lowered);

struct link_options {
    struct spans linking;    /* for the step that joins the bitcode */
    struct spans generating; /* for the step that generates machine code */
};

/* Links the bitcode inputs of `request` into a code object for `target`. Returns as a back end's
 * link() does. */
bool comgr_link(const struct request *request, struct span target,
                const struct link_options *options, struct result *result, struct error *error);

#endif
