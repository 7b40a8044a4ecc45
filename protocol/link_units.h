/* A link with units, in two steps: compile the units, and link with their outputs in their place.
 * The daemon does this, and so does a client that has no daemon. */
#ifndef PROTOCOL_LINK_UNITS_H
#define PROTOCOL_LINK_UNITS_H

#include "protocol/request.h"

/* In both, `units` has an entry for each input, which is NULL unless that is a unit. */

/* Writes and ends the frame of the second step. Every unit must have compiled. */
bool link_units_put(struct writer *writer, const struct request *link,
                    const struct result *const *units, struct error *error);

/* One result for the whole: the verdict and outputs of `linked`, or of the first unit that failed
 * if that is NULL; all the logs, in order; and the lowered names of all units. It borrows from them
 * all. */
struct merged_result {
    struct result result;
    struct buffer log;
    struct buffer lowered;
};

/* Fails if memory runs out. Free it either way. */
bool merged_result_init(struct merged_result *merged, size_t count,
                        const struct result *const *units, const struct result *linked);
void merged_result_free(struct merged_result *merged);

#endif
