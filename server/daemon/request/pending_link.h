/* A link with units, in the daemon. It carries out the plan of protocol/link_units.h, with a
 * pending request for each step. So the units compile side by side, and each is cached by itself.
 */
#ifndef SERVER_DAEMON_REQUEST_PENDING_LINK_H
#define SERVER_DAEMON_REQUEST_PENDING_LINK_H

#include "server/daemon/request/reply.h"

/* Takes the merged result or else an error, and may free the link. To keep the result after the
 * call, retain() the link. */
typedef void link_callback(void *owner, const struct result *merged, const struct error *error);

struct pending_link;

/* Returns a link for `reply->request`, whose steps will be added to `reply`. The reply and its
 * request must last until pending_link_free(). */
struct pending_link *pending_link_new(struct reply *reply, const struct arrival *arrival,
                                      link_callback *done, void *owner);
/* Calls `done` once, perhaps before returning, unless the link is freed first. */
void pending_link_start(struct pending_link *link);
/* Cancels the steps that are under way, and releases the owner's reference. Accepts NULL. */
void pending_link_free(struct pending_link *link);

#endif
