/* A change: how a running program's requests differ from their twins in a history.
 *
 * A change is learnt from examples, each a past request and its twin of today. Applied to another
 * past request, the change gives a guess at what the program will ask for. The guess takes its
 * toolchain and its settings from an example, and never from the history. So the daemon loads only
 * compilers that the running program has named. */
#ifndef SERVER_HISTORY_CHANGE_H
#define SERVER_HISTORY_CHANGE_H

#include "server/history/history.h"

enum { EXAMPLE_LIMIT = 8 };

/* A zeroed change has no examples. */
struct change {
    struct example *examples[EXAMPLE_LIMIT]; /* the newest first */
    size_t count;
};

/* Learns that `past` has become `live`, whose text is in `packet`. Retains both packets. */
void change_learn(struct change *change, const struct past_request *past,
                  const struct request *live, struct packet *packet);
/* Whether the change has an example of the toolchain that `past` used. */
bool change_covers(const struct change *change, const struct past_request *past);
/* Sets `guess` to what `past`, which the change must cover, has probably become. The guess points
 * into `past`, `change` and `arena`. */
void change_apply(const struct change *change, const struct past_request *past, msgpack_zone *arena,
                  struct request *guess);
void change_free(struct change *change);

#endif
