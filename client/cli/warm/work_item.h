/* One request for `warmjit warm` to compile. An item is either a recorded request, or one argument
 * list from a line of a plan, after the line's braces have been multiplied out. An item's files are
 * read only when the item is submitted, so that a large workload need not fit in memory. */
#ifndef CLIENT_CLI_WARM_WORK_ITEM_H
#define CLIENT_CLI_WARM_WORK_ITEM_H

#include "client/lib/batch.h"

struct work_item {
    char *label;           /* "plan.txt:3: k.cu -DN=2", or the path of a recorded request */
    const char *arch;      /* from --arch, or NULL */
    char *fault;           /* why the plan's line could not be parsed, or NULL */
    const char *directory; /* the plan's directory; NULL for a recorded request */
    struct buffer words;   /* the arguments from the plan, each followed by a NUL */
    bool had_failed;       /* the request failed to compile when it was recorded */
};

/* Builds the item's request and adds the request to `batch`. May extend the item's label. Returns
 * the batch's job, or NULL with an error. The error is ERROR_REFUSED if --arch cannot be applied to
 * the request. */
wj_job *work_item_submit(struct work_item *item, wj_batch *batch, struct error *error);

#endif
