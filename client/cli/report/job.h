/* All that the processes of a job have noted (see client/lib/request_log.h), added up. The command
 * ends if memory runs out. */
#ifndef CLIENT_CLI_REPORT_JOB_H
#define CLIENT_CLI_REPORT_JOB_H

#include <jansson.h>

#include "protocol/result.h"

struct figures {
    uint64_t counts[OUTCOME_COUNT];
    uint64_t requests;
    int64_t waited;
    int64_t longest_wait;
    int64_t saved; /* what the hits and joins would have taken to compile */
};

/* A request. The first three are places in the job's arrays. */
struct event {
    uint32_t kernel;
    uint32_t node;
    uint32_t process;
    enum outcome outcome;
    uint64_t entry; /* a hash of its id, which stands for the compiler and the headers; or 0 */
    int64_t began;
    int64_t waited;
};

struct kernel {
    json_t *name;
    json_t *entry_names;
    bool named_by_code; /* and not only by the source */
    struct figures figures;
    json_t *reasons;     /* an object: how often each was given for a compile or a bypass */
    json_t *compiled_on; /* arrays of the names of nodes */
    json_t *differed_on; /* those that had another compiler or other headers than most */
};

struct node {
    json_t *name;
    struct figures figures;
    uint64_t differing_kernels;
};

struct process {
    json_t *label;
    int64_t waited;
};

/* `items` is an array, and `places` an object from what tells its items apart to their places. */
struct job_list {
    struct buffer items;
    json_t *places;
    size_t count;
};

struct job {
    struct figures figures;
    struct buffer events; /* those of each process are together, in the order in which they ended */
    struct job_list kernels;
    struct job_list nodes;
    struct job_list processes;
    size_t damaged_files; /* which have been read as far as they are whole */
};

#define JOB_ITEMS(type, list) ((type *)(void *)(list).items.data)

/* Free `job` whether or not it succeeds. */
bool job_read(struct job *job, const char *directory, struct error *error);
void job_free(struct job *job);

static inline struct event *job_events(const struct job *job, size_t *count)
{
    *count = job->events.size / sizeof(struct event);
    return (struct event *)(void *)job->events.data;
}

#endif
