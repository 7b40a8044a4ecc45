/* What `warm` and `export` are given, plans and recordings, as one list of things to compile. */
#ifndef CLIENT_CLI_WARM_WORKLOAD_H
#define CLIENT_CLI_WARM_WORKLOAD_H

#include "client/cli/warm/work_item.h"

struct workload {
    struct buffer items;   /* an array of struct work_item */
    struct buffer archs;   /* these two are arrays of char * */
    struct buffer sources; /* the operands */
    struct buffer directories;
};

/* Takes the value of --arch, which may be several with commas between. */
bool workload_add_arch(struct workload *workload, char *list, struct error *error);
void workload_add_source(struct workload *workload, const char *path);
/* Fails if a whole plan or recording cannot be read. A bad line is an item that will fail. */
bool workload_load(struct workload *workload, struct error *error);
void workload_free(struct workload *workload);

static inline struct work_item *workload_items(const struct workload *workload, size_t *count)
{
    *count = workload->items.size / sizeof(struct work_item);
    return (struct work_item *)(void *)workload->items.data;
}

#endif
