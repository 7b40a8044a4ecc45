/* The preparation that a hiprtc compile and a hiprtc link have in common: checking the target,
 * and giving comgr a directory to work in. */
#ifndef SERVER_WORKER_COMPILERS_HIPRTC_SETUP_H
#define SERVER_WORKER_COMPILERS_HIPRTC_SETUP_H

#include "common/error.h"
#include "protocol/request.h"

/* Returns whether `option` names the GPU to compile for. */
bool hiprtc_is_target_option(struct span option);
/* Sets `target` to the first target in the options of `request`, which is the target that hiprtc
 * uses. Returns NULL if comgr knows that target, and otherwise a message for the caller. The
 * check is needed because hiprtc crashes on an unknown target, and asks a GPU if no target is
 * given. */
char *hiprtc_check_target(const struct request *request, struct span *target);
/* Directs comgr's files into a directory that is `depth` levels below the job's directory
 * `temporary`, and makes comgr's random names a fixed function of `seed`. Returns false with
 * `error` if `temporary` is NULL or the directory cannot be created. */
bool hiprtc_enter_temporary(const char *temporary, size_t depth, struct span seed,
                            struct error *error);

#endif
