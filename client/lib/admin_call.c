#include "client/lib/admin_call.h"

#include <poll.h>
#include <sys/socket.h>

#include "common/clock.h"
#include "common/units.h"

enum { ATTEMPT_LIMIT = 3 };

static bool receive(struct admin_call *admin, const char *socket, int64_t patience,
                    struct error *error)
{
    int64_t heard = clock_now();
    while (!channel_receive(&admin->channel, &admin->reply, heard + patience, error))
        if (error->kind != ERROR_TIMEOUT || !connect_is_queued(socket, patience, &heard))
            return false;
    return true;
}

static bool exchange(struct admin_call *admin, const char *socket, struct span question,
                     int64_t patience, struct error *error)
{
    struct channel *channel = &admin->channel;
    struct ucred peer = {0};
    getsockopt(channel->fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    admin->pid = peer.pid;
    /* If this fails, the refusal is better read than guessed. */
    while (channel_push(channel, &question, error) && question.size &&
           channel_wait(channel, POLLOUT, clock_now() + patience, error))
        continue;
    while (receive(admin, socket, patience, error)) {
        if (admin->reply.id)
            return true;
        /* Behind a socket that systemd made, the peer was systemd. */
        if (span_is(admin->reply.type, "welcome"))
            admin->pid = (int)get_int(reply_field(admin, "pid"));
        document_free(&admin->reply.document); /* a greeting or a heartbeat */
    }
    if (error->kind == ERROR_TIMEOUT)
        error_set(error, ERROR_SERVICE, "the daemon (pid %d) has not answered for %s", peer.pid,
                  units_duration(patience).text);
    return false;
}

static bool attempt(struct admin_call *admin, struct span question, bool start, struct error *error)
{
    int64_t patience;
    struct channel *channel = &admin->channel;
    channel_close(channel);
    return connect_patience(&patience, error) &&
           (start
                ? connect_or_start(channel, &admin->places, clock_now() + patience, patience, error)
                : connect_existing(channel, &admin->places, error)) &&
           exchange(admin, admin->places.socket, question, patience, error);
}

bool admin_call_make(struct admin_call *admin, struct writer *question, bool start,
                     struct error *error)
{
    *admin = (struct admin_call){.channel = CHANNEL_CLOSED};
    bool answered = false;
    if (frame_end(question, error) && places_find(&admin->places, error)) {
        unsigned attempts = 0;
        do
            answered = attempt(admin, buffer_span(&question->bytes), start, error);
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
    bool answered = frame_end(&question, error) && connect_patience(&patience, error) &&
                    connect_at(&admin->channel, socket, NULL, error) &&
                    exchange(admin, socket, buffer_span(&question.bytes), patience, error);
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
