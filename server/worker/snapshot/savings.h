/* Measures the CPU time that the compiler spends in a staged compile, to tell whether a snapshot
 * is worth its memory. The clock runs only while the compiler does, and not during the stops. */
#ifndef SERVER_WORKER_SNAPSHOT_SAVINGS_H
#define SERVER_WORKER_SNAPSHOT_SAVINGS_H

#include "common/base.h"

/* Starts the clock, just before the compiler begins or continues. */
void savings_start_clock(void);
/* Stops the clock, at the beginning of a stop. */
void savings_stop_clock(void);
/* Returns whether a snapshot at this stop would save enough time over the previous snapshot. */
bool savings_justify_snapshot(bool is_last_cut);
/* Notes that a snapshot is being left at this stop. */
void savings_note_snapshot(void);
/* Notes that this process is a child of a snapshot, and so inherits the time spent so far. */
void savings_note_resumed(void);
/* Returns the difference between the two times, or 0 if that is too small to be sure of. */
int64_t savings_gain(int64_t plain_time, int64_t job_time);
/* Call this when the compile has ended. `job_time` is the CPU time that this process has used for
 * the job, including the work of resuming. Returns how much longer a plain compile would have
 * taken; or 0 if this process did not resume from a snapshot, or gained too little to be sure of.
 */
int64_t savings_spared_time(int64_t job_time);

#endif
