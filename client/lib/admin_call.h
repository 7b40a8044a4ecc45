/* One question to the daemon, other than a compile or a link. */
#ifndef CLIENT_LIB_ADMIN_CALL_H
#define CLIENT_LIB_ADMIN_CALL_H

#include "client/lib/connect.h"

struct admin_call {
    struct places places;
    struct channel channel;
    struct frame reply;
    int pid; /* of the daemon, once connected */
};

/* Sends the frame in `question`, which it frees, and waits for `reply`. Without `start`, it starts
 * no daemon, and daemon_is_gone() tells that failure. End the call either way. */
bool admin_call_make(struct admin_call *admin, struct writer *question, bool start,
                     struct error *error);
/* The same, for a message with no fields. */
bool admin_call_simple(struct admin_call *admin, const char *type, bool start, struct error *error);
/* Likewise, to the daemon at this socket, whatever its job and its view. */
bool admin_call_at(struct admin_call *admin, const char *socket, const char *type,
                   struct error *error);
void admin_call_end(struct admin_call *admin);

static inline wire_value reply_field(const struct admin_call *admin, const char *name)
{
    return get_field(admin->reply.body, name);
}

#endif
