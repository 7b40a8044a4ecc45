/* Limits how many snapshots of steps are left on a guess. Each costs its compile about a tenth more
 * time, and takes hundreds of megabytes. That pays for a program that generates kernels, but not
 * for a build in which every file has another name. */
#ifndef SERVER_SNAPSHOT_GUESSES_H
#define SERVER_SNAPSHOT_GUESSES_H

#include <stdbool.h>

/* False after a few guesses in a row, until a new snapshot is used or some time has passed. */
bool guesses_are_allowed(void);
/* Counts a compile that is to leave a snapshot on a guess. */
void guesses_note_guess(void);
/* Notes that a compile resumes from a snapshot of steps that has not been used before. */
void guesses_note_success(void);

#endif
