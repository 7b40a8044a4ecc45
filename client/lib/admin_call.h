/* An admin call is a single request to the daemon that is not a compile or a link, such as "stats"
 * or "condemn", and the reply. Each call opens a separate connection. Always finish with
 * admin_call_end(), whether or not the call succeeded. */
#ifndef CLIENT_LIB_ADMIN_CALL_H
#define CLIENT_LIB_ADMIN_CALL_H

#include "client/lib/connect.h"

struct admin_call {
    struct places places;
    struct channel channel;
    struct frame reply;
    int pid; /* of the daemon, once connected */
};

/* Sends the frame in `question`, frees `question`, and waits for `admin->reply`. If no daemon is
 * running, starts a daemon when `start` is set, and otherwise fails with an error for which
 * daemon_is_gone() is true. */
bool admin_call_make(struct admin_call *admin, struct writer *question, bool start,
                     struct error *error);
/* Like admin_call_make(), for a message of this `type` with no fields. */
bool admin_call_simple(struct admin_call *admin, const char *type, bool start, struct error *error);
/* Like admin_call_simple(), but asks the daemon at `socket`, whatever that daemon's batch job and
 * file namespace. Starts no daemon. */
bool admin_call_at(struct admin_call *admin, const char *socket, const char *type,
                   struct error *error);
/* Frees the reply and closes the connection. */
void admin_call_end(struct admin_call *admin);

/* Returns a field of the reply, or NULL if the field is missing or the call failed. */
static inline wire_value reply_field(const struct admin_call *admin, const char *name)
{
    return get_field(admin->reply.body, name);
}

#endif
