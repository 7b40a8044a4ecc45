/* Compiling ahead. The observer watches each running program's requests. When a request misses and
 * has a twin in a history, a forecast predicts the program's next requests. When the program ends,
 * its own requests become a history. This is the top of its folder:
 *
 *     program_process   which process is the program
 *     series            a program's requests so far
 *     forecast          follows a program through a history, within a `window`
 *     prediction        one request that nobody has sent yet, with its `source_file`
 *
 * server/history/ has the histories themselves, and works out what has changed since. */
#ifndef SERVER_DAEMON_AHEAD_OBSERVER_H
#define SERVER_DAEMON_AHEAD_OBSERVER_H

#include "server/cache/cached_result.h"
#include "server/cache/key.h"

/* `cache` is the cache directory, and must outlive all use of this module. Nothing is observed in a
 * daemon that never calls this. */
void observer_open(const char *cache, unsigned slots);
/* Saves what is unsaved of the programs that are their own clients. Call this when no client is
 * connected, since a batch job may be killed as soon as its last program has ended. */
void observer_note_no_clients(void);
/* Stops all predictions and drops every series, and removes the cache directory's histories. */
void observer_forget_everything(void);
/* Stops all predictions, saves every series, and observes no more. A file server that hangs can
 * then hold up the loop's end for `timeout`. */
void observer_stop(int64_t timeout);
/* Call after the loop has ended. Fails if a thread is stuck, so that only _exit() is safe. */
bool observer_close(void);

/* What is remembered about a request while it is pending. Starts zeroed. */
struct observation {
    bool is_new; /* the program has not made the same request before */
    struct program_observer *program;
    struct seen_request *seen;
};

/* Call this once the node's cache has been searched for the request of the process `client`. Does
 * nothing the second time. */
void observation_begin(struct observation *observation, uint64_t client,
                       const struct keyed_request *keyed, bool has_missed);
/* Returns the id of the forecast that the request's program follows, or 0. */
uint64_t observation_forecast(const struct observation *observation);
/* Call this when the request ends, whether or not it was observed. `cached` may be NULL.
 * `has_compiled` says that the request has needed a compile of its own. */
void observation_end(struct observation *observation, const struct keyed_request *keyed,
                     const struct cached_result *cached, bool has_compiled);

#endif
