/* The plan for one staged compile: which snapshot it resumes from, at which cuts it stops, and how
 * long its name and macros are withheld. A wrong plan only costs time, since the worker checks all
 * that the answer depends on. */
#ifndef SERVER_SNAPSHOT_STAGES_H
#define SERVER_SNAPSHOT_STAGES_H

#include "server/snapshot/outline.h"

struct stages {
    const struct outline *outline;
    uint64_t parent;       /* the warm parent's serial number */
    unsigned trust;        /* the features that may be used; see enum trust */
    struct snapshot *from; /* borrowed; NULL to start from the warm parent */
    /* The compile stops at the outline's cuts from `first_cut` up to but not including `end_cut`.
     */
    size_t first_cut;
    size_t end_cut;
    /* The outline's deadlines, moved earlier by `trust` and by what the family has learnt. */
    int name_deadline;
    int macro_deadlines[DEFINE_LIMIT];
    /* For a compiler with steps. */
    bool is_guess; /* no earlier request is known to share the text before the cut */
    /* The caller sets these two, after stages_plan(). */
    bool may_run_beside;
    uint64_t room; /* see snapshots_room() */
};

/* Fills in `stages`. Returns false if `outline` is NULL, or the request is better compiled plainly.
 */
bool stages_plan(struct stages *stages, const struct outline *outline, uint64_t parent,
                 unsigned trust);
/* The line at which the compile resumes, or -1 if it starts from the warm parent. */
int stages_first_line(const struct stages *stages);
/* Whether the compile could resume from a snapshot at `point`. */
bool stages_can_resume(const struct stages *stages, const struct compile_point *point);
/* The point that the compile will have reached at `cut`, if all goes as planned. */
struct compile_point stages_point(const struct stages *stages, const struct cut *cut);
/* Writes the "stages" of a "job" frame. With `builds_only`, the compile ends at its last cut. */
void stages_put(struct writer *writer, const struct stages *stages, bool builds_only);

#endif
