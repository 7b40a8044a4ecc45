/* One thing for `warm` to compile: a line of a plan, multiplied out, or a recorded request. */
#ifndef CLIENT_CLI_WARM_WORK_ITEM_H
#define CLIENT_CLI_WARM_WORK_ITEM_H

#include "client/lib/batch.h"

struct work_item {
    char *label;           /* "plan.txt:3: k.cu -DN=2", or the path of a recorded request */
    const char *arch;      /* from --arch, or NULL */
    char *fault;           /* set if its line could not be read */
    const char *directory; /* of its plan; NULL if it is recorded */
    struct buffer words;
    bool had_failed; /* when it was recorded */
};

/* Returns NULL with an error, which is ERROR_REFUSED for a request that --arch does not
 * apply to. */
wj_job *work_item_submit(struct work_item *item, wj_batch *batch, struct error *error);

#endif
