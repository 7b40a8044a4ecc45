/* In every compile, clang searches the host for a GCC and for a ROCm. What it finds differs between
 * the nodes of a cluster and seldom bears on the result, so it is kept out of the manifest wherever
 * the trace proves that it did not.
 *
 * A GCC only adds directories to the system's include path. TRIPWIRE, an empty directory, goes just
 * before those, so a compile that never looks into it has used none of them. */
#ifndef SERVER_WORKER_COMPILERS_HOST_SEARCH_H
#define SERVER_WORKER_COMPILERS_HOST_SEARCH_H

#include "server/worker/compilers/backend.h"
#include "server/worker/trace/trace.h"

/* It is as deep as comgr's include directory, so a name with ".." finds nothing through it that it
 * would not have found. */
#define TRIPWIRE TEMPORARY_ALIAS_TRACED "/warmjit/tripwire"

/* A back end calls these around clang, once TEMPORARY_ALIAS is in place. A compile must also have
 * TRIPWIRE as its first -cxx-isystem, unless it has an unvetted option. */
bool host_search_begin(const struct request *request, struct error *error);
void host_search_end(const struct compile_plan *plan, const struct result *result);

/* Removes the dependencies that had no effect. */
void host_search_prune(struct manifest *manifest);

#endif
