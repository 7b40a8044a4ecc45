/* In every compile, Clang searches the host for a GCC and for a ROCm. What Clang finds differs
 * between the nodes of a cluster, and seldom affects the result. So the search is kept out of the
 * manifest whenever the trace proves that the search had no effect.
 *
 * A GCC only adds directories to the system include path. TRIPWIRE is an empty directory that goes
 * just before GCC's directories. A compile that never looks into TRIPWIRE has therefore used none
 * of GCC's directories. */
#ifndef SERVER_WORKER_COMPILERS_HOST_SEARCH_H
#define SERVER_WORKER_COMPILERS_HOST_SEARCH_H

#include "server/worker/compilers/backend.h"
#include "server/worker/trace/trace.h"

/* The path is as deep as comgr's include directory, so an include with ".." finds nothing through
 * TRIPWIRE that the include would not have found anyway. */
#define TRIPWIRE TEMPORARY_ALIAS_TRACED "/warmjit/tripwire"

/* A back end calls this pair before and after Clang, once TEMPORARY_ALIAS is in place. A compile
 * must also pass TRIPWIRE as the first -cxx-isystem, unless the request has an unvetted option. */
bool host_search_begin(const struct request *request, struct error *error);
void host_search_end(const struct compile_plan *plan, const struct result *result);

/* Removes from `manifest` the dependencies that come from a search that had no effect. */
void host_search_prune(struct manifest *manifest);

#endif
