/* Links for the hiprtc back end. The options are shared out among the link's steps the way that
 * hiprtc does it, and comgr does the work (comgr.h). */
#ifndef SERVER_WORKER_COMPILERS_HIPRTC_LINK_H
#define SERVER_WORKER_COMPILERS_HIPRTC_LINK_H

#include "server/worker/compilers/backend.h"

/* The back end's link(): links the request's bitcode inputs into a code object. */
bool hiprtc_link(const struct compile_plan *plan, struct result *result, struct error *error);

#endif
