/* Uses inotify to learn that a path may have come to mean something else.
 *
 * A path's resolution is every step that the kernel takes to resolve the path: each name in each
 * directory on the way, through symbolic links too, and the file at the end. Each step hashes to a
 * slot of a fixed array, and an event writes the current moment to the slot of the event's step. A
 * path is unchanged if no slot of the resolution has been written since the path was checked. Steps
 * that share a slot cost a needless check but never a missed change, and there is nothing to free
 * or to race over. */
#ifndef SERVER_CACHE_WATCH_H
#define SERVER_CACHE_WATCH_H

#include "common/span.h"
#include "server/base/waitlist.h"

struct path_resolution {
    uint32_t count;
    uint32_t slots[]; /* the last is the slot of the file at the end, if any */
};

static inline uint32_t watch_end_slot(const struct path_resolution *resolution)
{
    return resolution->slots[resolution->count - 1];
}

/* Starts inotify. If this is not called, or fails, nothing can be watched and every hit checks the
 * manifest's paths. */
void watch_open(void);
void watch_close(void);
bool watch_is_open(void);
unsigned watch_count(void);
/* Whether the daemon has used up its share of the user's inotify watches. */
bool watch_is_full(void);
/* Gives all watches back, after which every path counts as changed. No other thread may be using
 * this module. */
void watch_release_all(void);

/* Makes every path count as changed, and keeps the watches. */
void watch_assume_all_changed(void);
/* Reads the events of every change that has happened up to now. */
void watch_drain(void);
/* Makes changes to the steps of `resolution` count for watch_quiet_since(). */
void watch_follow(const struct path_resolution *resolution);
/* Whether no step of `resolution` has had an event since the moment `then`. */
bool watch_path_quiet_since(const struct path_resolution *resolution, moment then);
/* Whether the resolution's last step has had an event since `then`. The file may then differ even
 * though the stamp is the same. */
bool watch_end_touched_since(const struct path_resolution *resolution, moment then);
/* Whether no resolution that was passed to watch_follow() has had an event since `then`. */
bool watch_quiet_since(moment then);

/* ---- For path_resolution.c and notices.c, on any thread. ---- */

/* Names for two special steps, which no real name can equal: the watched file or directory as a
 * whole, and a directory's list of names. */
#define STEP_SELF ""
#define STEP_LISTING "/"

enum watch_kind { WATCH_FILE, WATCH_DIRECTORY, WATCH_FILE_AND_OPENS /* see open_files.h */ };

/* Returns a watch descriptor, or -1 if watches have run out or `path` may not be read. */
int watch_add(const char *path, enum watch_kind kind);
/* Returns the slot of the step `name` in the watched file or directory. */
uint32_t watch_slot(int descriptor, struct span name);

#endif
