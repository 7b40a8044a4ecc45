/* A series: the distinct requests that a running program has made so far, which will become its
 * history. A hit only adds a pointer here. The ranks of a job share each request's text, and
 * fingerprints are worked out when they are needed. */
#ifndef SERVER_DAEMON_AHEAD_SERIES_H
#define SERVER_DAEMON_AHEAD_SERIES_H

#include "server/cache/entry.h"
#include "server/cache/key.h"
#include "server/history/history.h"

/* A request that is in at least one series. */
struct seen_request;

/* A zeroed series is empty. */
struct series {
    ARRAY(struct seen_request *) requests;
};

/* Returns the series' request with the key and the stores of `keyed`, or NULL. */
struct seen_request *series_find(const struct series *series, const struct keyed_request *keyed);
/* Adds a request that the series lacks, and retains its packet. Returns NULL if the request is too
 * large, or if this series or all the series together are full. */
struct seen_request *series_add(struct series *series, const struct keyed_request *keyed);
void series_free(struct series *series);

/* Notes how a request has ended. `entry` is NULL if the result could not be cached. A history
 * leaves such a request out, because a prediction of it would be of no use. */
void seen_request_note_answer(struct seen_request *seen, const struct entry_id *entry);
/* Returns the entry of the request's latest answer, or NULL. */
const struct entry_id *seen_request_entry(const struct seen_request *seen);
fingerprint seen_request_fingerprint(struct seen_request *seen);

/* Saves the series as a history, unless there is nothing to predict from it. */
void series_save(const struct series *series, bool is_partial);
/* Makes series_save() forget what it has saved lately, since the files have been removed. */
void series_forget_saves(void);

#endif
