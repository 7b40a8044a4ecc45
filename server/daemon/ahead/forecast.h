/* A forecast follows a running program through a history, and predicts the requests that come next.
 * The ranks of a job share a forecast, each with a reference.
 *
 * Each request of the history has a state:
 *
 *     UNTRIED -> LOOKING_UP -> MISSING <-> COMPILING -> SETTLED
 *                   |   ^                      |
 *                   |   +----- LEASED <--------+
 *                   +---------------------------------> SETTLED
 *
 * The nodes of a job make the same predictions. Each node passes over the keys that are leased, and
 * later only fetches those, so the nodes divide the work with no protocol of their own. */
#ifndef SERVER_DAEMON_AHEAD_FORECAST_H
#define SERVER_DAEMON_AHEAD_FORECAST_H

#include "server/cache/entry.h"
#include "server/cache/key.h"
#include "server/history/history.h"

struct forecast;

/* `slots` is WARMJIT_JOBS. */
void forecasts_open(unsigned slots);

/* Returns a forecast that retains `history`. The last release() stops its predictions. */
struct forecast *forecast_new(struct history *history);
/* Lends a forecast that has predicted `key`, or whose program still waits for `key`; or NULL. */
struct forecast *forecast_expecting(const struct digest *key);

/* Tells the forecast of a program's request, whose fingerprint is `print`. */
void forecast_note_request(struct forecast *forecast, const struct keyed_request *live,
                           fingerprint print);
/* Tells the forecast that the request for `key` has ended. `entry` is NULL without an entry.
 * `has_compiled` says that the request has needed a compile of its own. */
void forecast_note_answer(struct forecast *forecast, const struct digest *key,
                          const struct entry_id *entry, bool has_compiled);

/* Whether the program has left the history, so that another history may suit it better. */
bool forecast_is_lost(const struct forecast *forecast);
/* Whether more than one process follows the forecast. */
bool forecast_is_shared(const struct forecast *forecast);
/* Returns how many of the forecast's compiles the program has not asked for. */
size_t forecast_waste(const struct forecast *forecast);
/* Returns a number that no other forecast has, and that is not 0. */
uint64_t forecast_id(const struct forecast *forecast);

#endif
