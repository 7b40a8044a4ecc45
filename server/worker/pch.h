/* The guards around precompiled headers, which compilers use without checking anything.
 *
 * A PCH is a directory with two files: the compiler's, and a stamped manifest of what went
 * into it. */
#ifndef SERVER_WORKER_PCH_H
#define SERVER_WORKER_PCH_H

#include "protocol/worker.h"
#include "server/worker/trace/trace.h"
#include "server/worker/worker.h"

/* Precompiles the first `prefix` bytes of the source into a new `directory`. Fails, saying why,
 * unless the PCH is safe to use. */
bool pch_build(const struct worker *worker, const struct request *request, size_t prefix,
               const char *directory, uint64_t *size, struct error *error);

/* Compiles with the PCH if it still holds; with `rehash`, whatever the timestamps say. Unless this
 * returns PCH_USED, with `result` and `trace` set, the caller compiles without. */
enum pch_fate pch_use(const struct worker *worker, const struct request *request,
                      const char *directory, bool rehash, struct result *result,
                      struct trace **trace);

#endif
