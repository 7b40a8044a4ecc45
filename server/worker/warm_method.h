/* How a job builds and uses one kind of warm state. `fields` are those that the daemon's side of
 * the kind has written; see server/warm/warm_state.h. Both run in a job's child. */
#ifndef SERVER_WORKER_WARM_METHOD_H
#define SERVER_WORKER_WARM_METHOD_H

#include "server/worker/trace/trace.h"
#include "server/worker/worker.h"

struct warm_method {
    const char *name;
    /* Sets `size` to the bytes that the state takes. Fails, saying why, unless it is safe to use.
     */
    bool (*build)(const struct worker *worker, const struct request *request, wire_value fields,
                  uint64_t *size, struct error *error);
    /* Compiles from the state, if that still holds. Unless this returns WARM_USED, with `result`
     * and `trace` as a plain compile would have left them, the caller does a plain compile. */
    enum warm_fate (*resume)(const struct worker *worker, const struct request *request,
                             wire_value fields, struct result *result, struct trace **trace);
};

#define X(name) extern const struct warm_method name##_method;
WARM_KINDS(X)
#undef X

#endif
