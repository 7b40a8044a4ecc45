/* The memory and the error state that the steps of prepare_request() share. Each function here
 * returns false or NULL if memory runs out, and records that failure in the preparation. */
#ifndef PREPARATION_H
#define PREPARATION_H

#include "common/error.h"
#include "protocol/arena.h"

struct preparation {
    msgpack_zone arena; /* owns everything that the steps allocate for the request */
    struct span cwd;
    struct error *error; /* says why a step has failed */
    bool out_of_memory;  /* the failure was a lack of memory */
};

/* Records that memory has run out, and returns false. */
bool preparation_out_of_memory(struct preparation *preparation);
void *preparation_allocate(struct preparation *preparation, size_t size);
/* The next two functions are arena_add() and arena_join() on the preparation's arena. */
bool preparation_add(struct preparation *preparation, struct spans *list, struct span item);
bool preparation_join(struct preparation *preparation, const struct span parts[JOINED_PARTS],
                      struct span *out);

#endif
