/* comgr, the library beneath hiprtc: which targets exist, and linking bitcode. hiprtc's own link
 * calls need a GPU to learn the target from; these are the steps that they take, for a target that
 * is named. */
#ifndef SERVER_WORKER_COMPILERS_COMGR_H
#define SERVER_WORKER_COMPILERS_COMGR_H

#include "server/worker/compilers/backend.h"

/* Loads the comgr that hiprtc is about to ask for, since hiprtc aborts if there is none. Notes it,
 * and the libraries that it is made of. */
bool comgr_load(void *hiprtc, const char *library, struct error *error);
/* Such as "2.8". */
const char *comgr_version(void);
/* A target to warm up with. */
const char *comgr_any_target(void);

/* Returns NULL for a target such as "gfx90a:xnack-" that comgr accepts, and else why it
 * does not. */
char *comgr_check_target(struct span target);

/* Finds the symbols that a code object has for name expressions, as hiprtc does. */
bool comgr_lower_names(struct span code, struct spans expressions, struct spans *lowered);

struct link_options {
    struct spans linking; /* for the step that joins the bitcode */
    struct spans generating;
};

bool comgr_link(const struct request *request, struct span target,
                const struct link_options *options, struct result *result, struct error *error);

#endif
