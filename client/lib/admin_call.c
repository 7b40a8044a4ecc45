#include "client/lib/admin_call.h"

#include <poll.h>
#include <sys/socket.h>

#include "common/clock.h"
#include "common/units.h"

enum { ATTEMPT_LIMIT = 3 };

/* Waits for a frame, for as long as the daemon shows a sign of life at least every `patience`. */
static bool receive_frame(struct admin_call *admin, const char *socket, int64_t patience,
                          struct error *error)
{
    int64_t last_heard = clock_now();
    while (!channel_receive(&admin->channel, &admin->reply, last_heard + patience, error))
        if (error->kind != ERROR_TIMEOUT || !connect_keep_waiting(socket, patience, &last_heard))
            return false;
    return true;
}

/* Sends `question` on the open channel, and waits for the reply. */
static bool ask(struct admin_call *admin, const char *socket, struct span question,
                int64_t patience, struct error *error)
{
    struct channel *channel = &admin->channel;
    struct ucred peer = {0};
    getsockopt(channel->fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    admin->pid = peer.pid;
    /* A failure to send is ignored. If the daemon has refused the connection, the reason is waiting
     * to be read. */
    while (channel_push(channel, &question, error) && question.size &&
           channel_wait(channel, POLLOUT, clock_now() + patience, error))
        continue;
    while (receive_frame(admin, socket, patience, error)) {
        if (admin->reply.id)
            return true;
        /* If systemd created the socket, SO_PEERCRED gave systemd's pid instead. */
        if (span_is(admin->reply.type, "welcome"))
            admin->pid = (int)get_int(reply_field(admin, "pid"));
        document_free(&admin->reply.document); /* a greeting or a heartbeat */
    }
    if (error->kind == ERROR_TIMEOUT)
        error_set(error, ERROR_SERVICE, "the daemon (pid %d) has not answered for %s", peer.pid,
                  units_duration(patience).text);
    return false;
}

static bool connect_and_ask(struct admin_call *admin, struct span question, bool start,
                            struct error *error)
{
    int64_t patience;
    struct channel *channel = &admin->channel;
    channel_close(channel);
    if (!connect_patience(&patience, error))
        return false;
    bool connected;
    if (start)
        connected =
            connect_or_start(channel, &admin->places, clock_now() + patience, patience, error);
    else
        connected = connect_existing(channel, &admin->places, error);
    if (!connected)
        return false;
    return ask(admin, admin->places.socket, question, patience, error);
}

bool admin_call_make(struct admin_call *admin, struct writer *question, bool start,
                     struct error *error)
{
    *admin = (struct admin_call){.channel = CHANNEL_CLOSED};
    bool answered = false;
    if (frame_end(question, error) && places_find(&admin->places, error)) {
        unsigned attempts = 0;
        do
            answered = connect_and_ask(admin, buffer_span(&question->bytes), start, error);
        while (!answered && start && daemon_is_gone(error) && ++attempts < ATTEMPT_LIMIT);
    }
    writer_free(question);
    if (!answered)
        admin->reply = (struct frame){0};
    return answered;
}

bool admin_call_simple(struct admin_call *admin, const char *type, bool start, struct error *error)
{
    struct writer question = {0};
    frame_begin(&question, type, 1);
    return admin_call_make(admin, &question, start, error);
}

bool admin_call_at(struct admin_call *admin, const char *socket, const char *type,
                   struct error *error)
{
    struct writer question = {0};
    int64_t patience;
    *admin = (struct admin_call){.channel = CHANNEL_CLOSED};
    frame_begin(&question, type, 1);
    bool answered = false;
    if (frame_end(&question, error) && connect_patience(&patience, error) &&
        connect_at(&admin->channel, socket, error))
        answered = ask(admin, socket, buffer_span(&question.bytes), patience, error);
    writer_free(&question);
    if (!answered)
        admin->reply = (struct frame){0};
    return answered;
}

void admin_call_end(struct admin_call *admin)
{
    document_free(&admin->reply.document);
    channel_close(&admin->channel);
}
