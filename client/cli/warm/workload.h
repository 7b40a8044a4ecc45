/* Turns the plans and recordings that `warm` or `export --for` is given into a single list of items
 * to compile. Start from a zeroed workload, add the targets and the paths, and then load. */
#ifndef CLIENT_CLI_WARM_WORKLOAD_H
#define CLIENT_CLI_WARM_WORKLOAD_H

#include "client/cli/warm/work_item.h"
#include "common/array.h"

struct workload {
    ARRAY(struct work_item) items;
    ARRAY(const char *) archs;   /* the targets from --arch */
    ARRAY(const char *) sources; /* the paths of the plans and recordings */
    ARRAY(char *) directories;   /* the plans' directories, which the items borrow */
};

/* Adds the comma-separated targets of one --arch option. Splits `list` in place and borrows it. */
bool workload_add_arch(struct workload *workload, char *list, struct error *error);
/* Adds a plan, a recording's directory, or a single file of a recording. Borrows `path`. */
void workload_add_source(struct workload *workload, const char *path);
/* Reads the plans and recordings into `items`. Fails if a whole plan or recording cannot be read.
 * A bad line in a plan becomes an item that fails later, so that the other lines still compile. */
bool workload_load(struct workload *workload, struct error *error);
void workload_free(struct workload *workload);

#endif
