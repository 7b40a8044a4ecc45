/* Lets a step run beside the steps that follow it, as cudafe++ can beside cicc.
 *
 * The step's proxy exits at once as if the step had succeeded, so the compiler driver goes on.
 * Until the step really ends, the job holds a lock for the step's input and for each of its
 * outputs, and any other process that comes to such a file waits
 * (server/worker/trace/preload/file_locks.h). If the step succeeds, and has used no other file of
 * the job's, then each process has seen what it would have seen had the steps run in turn. The
 * step's messages are put in their place afterwards.
 *
 * A resumed step can be run again cheaply, and so need not wait. It is given a guess at the file,
 * which is that file of the compile that left the snapshot. The resumed step's work counts only if
 * the guess proves right.
 *
 * A single step of a compile may run in this way. The trace must be paused during each call. */
#ifndef SERVER_WORKER_SNAPSHOT_PROGRAM_SIDE_BY_SIDE_H
#define SERVER_WORKER_SNAPSHOT_PROGRAM_SIDE_BY_SIDE_H

#include "server/worker/snapshot/program/step.h"

/* Forgets the step of an earlier compile, which a job inherits from a snapshot. */
void side_by_side_reset(void);
/* Takes the locks for `step`, which has yet to start, and sets `step->runs_beside`. Does nothing if
 * the step cannot run beside others. */
void side_by_side_begin(struct step *step);
/* Puts `contents` in place as the guess at the output of the step that has just begun. */
void side_by_side_offer_guess(struct span contents);

enum guess_state { GUESS_HARMLESS, GUESS_UNDECIDED, GUESS_WRONG };

/* Judges the work of `step`, whose child has ended. A guess is harmless if unused or right. */
enum guess_state side_by_side_judge_guess(const struct step *step);
/* Whether `path` is a file of a step that is running beside others. */
bool side_by_side_is_unfinished(const char *path);
/* Releases the locks, since the step has ended with `status`. Returns why the compile may differ
 * from a compile whose steps run in turn, or NULL. */
const char *side_by_side_end(int status);
/* Once the compile has ended, puts the step's messages among the driver's. Fails with errno. */
bool side_by_side_merge_messages(void);
/* Whether a step is running beside others now. */
bool side_by_side_is_running(void);
/* Whether a step of this compile has run beside others. */
bool side_by_side_was_used(void);

#endif
