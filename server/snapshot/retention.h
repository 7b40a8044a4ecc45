/* Chooses what to let go of early, although the budget has room for it.
 *
 * Most snapshots are guesses that no request uses, and a program seldom returns to the headers of
 * an earlier phase. So a snapshot, or its spare, turns cold after a few compiles without a use. All
 * that is cold shares an allowance, which shrinks once the daemon is idle. Beyond the allowance the
 * spares go first, since a spare saves only milliseconds, and then the least used snapshots.
 *
 * Some snapshots are never let go early, since they are likely to be wanted again: the last to be
 * used, the heavily used, and any that was let go once and had to be built again. So a program that
 * cycles through many headers pays at most once more for each. */
#ifndef SERVER_SNAPSHOT_RETENTION_H
#define SERVER_SNAPSHOT_RETENTION_H

#include "server/base/digest.h"

/* When something happened: by clock_now(), and by the count of compiles that had begun. */
struct use_time {
    int64_t clock;
    uint64_t compile;
};

/* What is known of one snapshot. */
struct candidate {
    uint64_t size;       /* without the spare */
    uint64_t spare_size; /* 0 if there is no spare */
    uint64_t uses;
    struct use_time used;       /* this snapshot or a descendant */
    struct use_time spare_used; /* this very snapshot */
    bool is_needed;             /* by a descendant or a running compile */
    bool was_missed;            /* see retention_was_let_go() */
};

struct retention_choice {
    enum { KEEP_ALL, END_SPARE, END_SNAPSHOT } action;
    size_t index; /* of the candidate */
};

/* Chooses the next thing to let go of. `candidates` has the least recently used first, and `budget`
 * is WARMJIT_SNAPSHOT_SIZE. */
struct retention_choice retention_choose(const struct candidate *candidates, size_t count,
                                         struct use_time now, uint64_t budget);

/* Remembers that the snapshot with this `id` was let go early. Only the latest ids are kept. */
void retention_note_let_go(const struct digest *id);
bool retention_was_let_go(const struct digest *id);

#endif
