/* Makes WARMJIT_SNAPSHOT_SIZE one budget for all the daemons of a cache directory on a node.
 *
 * Each daemon publishes the size and the last use of its snapshots in the ledger (ledger.h), and
 * reads what the other daemons have published. All then apply one rule to their own snapshots: a
 * snapshot goes if, together with the more recently used snapshots of every daemon, it exceeds the
 * budget. So no daemon asks or waits for another, and memory moves to the daemons that are busy.
 *
 * If the daemons' settings differ, the largest is the node's budget. If the ledger cannot be used,
 * the daemon logs why and knows of no other daemon. */
#ifndef SERVER_SNAPSHOT_NODE_BUDGET_H
#define SERVER_SNAPSHOT_NODE_BUDGET_H

#include "server/snapshot/ledger.h"

struct node_budget_callbacks {
    /* Fills in a zeroed account for this daemon, with `used` by clock_now(). */
    void (*describe)(struct account *own);
    /* The other daemons' accounts have been read anew. */
    void (*updated)(void);
};

/* Borrows both arguments for good. */
void node_budget_open(const char *cache_directory, const struct node_budget_callbacks *chosen);
/* Starts an exchange with the ledger on the thread pool, or has the running exchange repeated. */
void node_budget_refresh(void);
/* Whether the node's budget has room for `size` bytes of this daemon's snapshots, of which the
 * least recently used was used at `used`, a time of clock_now(). */
bool node_budget_allows(uint64_t size, int64_t used);

#endif
