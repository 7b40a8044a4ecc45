/* How a request is to be compiled in stages: from which snapshot, where it is to stop, and how long
 * its name and macros are to wait. This is policy alone. A wrong guess costs time, since the worker
 * checks all that the answer depends on. */
#ifndef SERVER_SNAPSHOT_STAGES_H
#define SERVER_SNAPSHOT_STAGES_H

#include "server/cache/key.h"
#include "server/snapshot/family.h"
#include "server/snapshot/snapshots.h"

enum { CUT_LIMIT = 16 };

/* What is worked out once for a request. It borrows the request's text. */
struct outline {
    struct refcount refcount;
    struct progress_point whole; /* as at the end of the source; `parent` is not set */
    bool has_expressions;
    bool has_includes; /* before its last cut */
    bool is_test;      /* it waits for all that it can, and offers a snapshot at every cut */
    struct cut cuts[CUT_LIMIT]; /* that others are likely to share, from the start on */
    size_t cut_count;
    size_t shared; /* bytes that the request before it has shared */
    /* The last line before the source names each. */
    int name_deadline;
    int macro_deadlines[DEFINE_LIMIT];
    bool macro_waits[DEFINE_LIMIT]; /* or else it is better given at once */
};

/* Both return a reference. The first gives NULL for a request that no snapshot can serve. */
struct outline *outline_new(const struct keyed_request *keyed);
struct outline *outline_for_test(const struct request *request, const struct digest *family);

struct stages {
    const struct outline *outline;
    uint64_t parent;
    unsigned trust;
    struct snapshot *from; /* or NULL; borrowed */
    size_t first_cut;      /* it stops at the outline's cuts from this one */
    size_t end_cut;
    int name_deadline;
    int macro_deadlines[DEFINE_LIMIT];
};

/* Fails if it is better compiled plainly. */
bool stages_plan(struct stages *stages, const struct outline *outline, uint64_t parent,
                 unsigned trust);
bool stages_can_resume(const struct stages *stages, const struct progress_point *point);
/* Writes the "stages" of a "job" frame. */
void stages_put(struct writer *writer, const struct stages *stages, bool build);
/* Where it will be at one of its cuts, if all goes as planned. */
struct progress_point stages_point(const struct stages *stages, const struct cut *cut);

#endif
