/* The data behind `warmjit report`: the request logs of all the processes of a batch job, added up
 * by kernel, by node and by process. If memory runs out, the command exits. */
#ifndef CLIENT_CLI_REPORT_JOB_REPORT_H
#define CLIENT_CLI_REPORT_JOB_REPORT_H

#include <jansson.h>

#include "client/cli/report/figures.h"
#include "common/array.h"

/* One request. `kernel`, `node` and `process` are indexes into the arrays of the job_report. */
struct event {
    uint32_t kernel;
    uint32_t node;
    uint32_t process;
    enum outcome outcome;
    /* A hash of the cache entry's id, or 0 if there was no entry. Two requests for one kernel have
     * different entries when their compilers or their headers differ. */
    uint64_t entry;
    int64_t began;
    int64_t waited;
    int64_t saved;  /* by a hit or a join */
    int64_t spared; /* by a snapshot */
    bool failed;
    bool was_compiled_ahead; /* and the request was the first to use the result */
};

/* A prediction that a node's daemon has compiled. */
struct compile_ahead {
    json_t *name;
    uint32_t node;
    uint64_t entry; /* as in struct event */
    int64_t began;
    int64_t took;
    bool was_used; /* by a request of the job, on any node */
};

struct kernel {
    json_t *name;
    json_t *entry_names; /* the program's __global__ functions */
    bool named_by_code;  /* the names come from compiled code, and not just from the source */
    struct figures figures;
    json_t *reasons;     /* maps each reason for a compile or a bypass to a count */
    json_t *compiled_on; /* the names of the nodes that compiled this kernel */
    json_t *differed_on; /* the names of the nodes whose compiler or headers differed from most */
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

struct job_report {
    struct figures figures;
    ARRAY(struct event) events; /* grouped by process, and then in the order of their ends */
    ARRAY(struct kernel) kernels;
    ARRAY(struct node) nodes;
    ARRAY(struct process) processes;
    ARRAY(struct compile_ahead) compiles_ahead; /* by node, and then in the order of their starts */
    size_t damaged_files;                       /* logs that could be read only in part */
};

/* Reads the logs in `directory` into `report`. Free the report whether or not this succeeds. */
bool job_report_read(struct job_report *report, const char *directory, struct error *error);
void job_report_free(struct job_report *report);

#endif
