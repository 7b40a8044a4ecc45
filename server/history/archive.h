/* The histories that this daemon can reach, as the loop's thread uses them.
 *
 * Histories are read from the cache directory, into which the archive copies what it needs from the
 * user's private shared directory. Histories are saved in both places. Each place has its own
 * thread, and no request ever waits for either thread. */
#ifndef SERVER_HISTORY_ARCHIVE_H
#define SERVER_HISTORY_ARCHIVE_H

#include "server/base/waitlist.h"
#include "server/history/history.h"

/* `cache` is the cache directory, and must outlive all use of this module. */
void archive_open(const char *cache);
/* Lets the loop end after `timeout`, even if a file server has hung. */
void archive_drain(int64_t timeout);
/* Call after the loop has ended. Fails if a thread is stuck, so that only _exit() is safe. */
bool archive_close(void);
/* Removes the histories in the cache directory, after any saves that are under way. */
void archive_clear(void);

/* One program's search for a history, which lasts through all of the program's misses. */
struct history_search {
    moment began;      /* the histories that were saved before this moment must be seen */
    fingerprint first; /* of the program's first request */
    struct waiter waiter;
    bool has_asked_shared; /* the archive's */
};

/* Returns a history that has a twin of the last of the `recent` requests, for the caller to
 * release(). Of several, returns the history with most of the recent requests, and then the
 * latest. Returns NULL if there is none, or if the search has been parked; call again when woken.
 * `packet` holds the text of `sharing`. */
struct history *archive_find(struct history_search *search, struct fingerprints recent,
                             const struct sharing *sharing, struct packet *packet);

/* A history that is to be saved. */
struct history_draft {
    struct history_head head;
    ARRAY(struct past_request) requests;
    bool is_partial; /* the program is still running */
};

/* Saves `draft`, and takes ownership of its contents. The settings of the last request choose the
 * shared directory, which is written only if the settings of every request allow that. */
void archive_save(struct history_draft *draft);

#endif
