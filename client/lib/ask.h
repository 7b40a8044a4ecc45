/* One question to the daemon, other than a compile or a link. */
#ifndef CLIENT_LIB_ASK_H
#define CLIENT_LIB_ASK_H

#include "client/lib/dial.h"

struct conversation {
    struct places places;
    struct channel channel;
    struct frame reply;
    int pid; /* of the daemon, once connected */
};

/* Sends the frame in `question`, which it frees, and waits for `reply`. Without `start`, fails with
 * ERROR_RETRY if no daemon is running, or if it goes before it answers. Hang up either way. */
bool ask(struct conversation *conversation, struct writer *question, bool start,
         struct error *error);
/* The same, for a message with no fields. */
bool ask_simply(struct conversation *conversation, const char *type, bool start,
                struct error *error);
void hang_up(struct conversation *conversation);

static inline wire_value reply_field(const struct conversation *conversation, const char *name)
{
    return get_field(conversation->reply.body, name);
}

#endif
