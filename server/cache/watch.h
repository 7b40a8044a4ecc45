/* Learning from inotify that a path may have come to mean something else.
 *
 * A path's resolution is all that the kernel consults to resolve it: each name in each directory on
 * the way, through links too, and the file at the end. Each such step hashes to a slot of a fixed
 * array, and an event writes the current moment to the slot of its step. A path is unchanged if no
 * slot of its resolution has been written since it was looked at. Steps that share a slot cost a
 * needless look, never a missed change, and there is nothing to free or to race over. */
#ifndef SERVER_CACHE_WATCH_H
#define SERVER_CACHE_WATCH_H

#include "common/span.h"
#include "server/base/waitlist.h"

struct path_resolution {
    uint32_t count;
    uint32_t slots[]; /* the last is that of the file itself, if there is one */
};

static inline uint32_t watch_end_slot(const struct path_resolution *resolution)
{
    return resolution->slots[resolution->count - 1];
}

/* Without this, or where it fails, nothing can be watched. */
void watch_open(void);
void watch_close(void);
bool watch_is_open(void);
unsigned watch_count(void);
/* Whether it has taken all of the user's watches that it may. */
bool watch_is_full(void);
/* Gives them all back, after which every path counts as changed. No other thread may be at work
 * here. */
void watch_release_all(void);

/* Makes every path count as changed, and keeps the watches. */
void watch_assume_all_changed(void);
/* Takes in every change that has happened up to now. */
void watch_drain(void);
/* Makes changes on this resolution count for watch_quiet_since(). */
void watch_follow(const struct path_resolution *resolution);
bool watch_path_quiet_since(const struct path_resolution *resolution, moment then);
/* Whether the resolution's last step has had an event: its file may differ though its stamp does
 * not. */
bool watch_end_touched_since(const struct path_resolution *resolution, moment then);
/* Whether every followed resolution is quiet. */
bool watch_quiet_since(moment then);

/* ---- For path_resolution.c and notices.c, on any thread. ---- */

/* The name of the step that is the watched file or directory itself, and of any change to a
 * directory's list of names. No real name is like either. */
#define STEP_SELF ""
#define STEP_LISTING "/"

enum watch_kind { WATCH_FILE, WATCH_DIRECTORY, WATCH_FILE_AND_OPENS /* see open_files.h */ };

/* Returns a watch descriptor, or -1 if watches have run out or `path` may not be read. */
int watch_add(const char *path, enum watch_kind kind);
uint32_t watch_slot(int descriptor, struct span name);

#endif
