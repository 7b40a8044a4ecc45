/* The plan of a link that has units. A unit is an input that must first be compiled from source.
 *
 * The plan says which step comes next, and merges the steps' results. Its driver only carries out
 * the steps: the daemon many at a time, and a client that has no daemon one by one.
 *
 *     1. Compile every unit.
 *     2. If they all compile, link, with each unit's output in the unit's place.
 *     3. Merge the results into one. */
#ifndef PROTOCOL_LINK_UNITS_H
#define PROTOCOL_LINK_UNITS_H

#include "common/array.h"
#include "protocol/request.h"

/* A step is numbered by the input that it compiles. The link itself comes after the last input. */
struct link_plan {
    const struct request *link;
    size_t step_count;
    const struct result **results; /* for each step, borrowed; NULL until the step has a result */
    size_t next_step;
    size_t steps_under_way;
    bool has_failed;
    struct error error; /* of the first step to fail */

    /* The merged result has the verdict and the outputs of the first unit that does not compile, or
     * else of the link; all the logs, in order; and the lowered names of all the units. It borrows
     * from the steps' results, and no longer needs `link`. */
    struct result merged;
    struct buffer merged_log;
    ARRAY(struct span) merged_names;
};

enum link_action {
    LINK_RUN_STEP, /* run the frame that has been written, and report how that step ends */
    LINK_WAIT,     /* ask again when a step has ended */
    LINK_MERGED,   /* the plan's `merged` is the answer */
    LINK_FAILED,   /* the plan's `error` says why there is no answer */
};

/* `link` must last until the plan has ended. Returns false if memory runs out. Free the plan either
 * way. */
bool link_plan_init(struct link_plan *plan, const struct request *link);
void link_plan_free(struct link_plan *plan);

/* Says what to do next. For LINK_RUN_STEP, sets `step` and writes a whole "compile" or "link" frame
 * to `frame`, which must be empty and which the caller frees. */
enum link_action link_plan_next(struct link_plan *plan, size_t *step, struct writer *frame);
/* Call one of these for each step. `result` must last until the plan is freed. */
void link_plan_take_result(struct link_plan *plan, size_t step, const struct result *result);
void link_plan_take_error(struct link_plan *plan, const struct error *error);

#endif
