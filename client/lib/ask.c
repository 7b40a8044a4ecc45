#include "client/lib/ask.h"

#include <poll.h>
#include <sys/socket.h>

#include "common/clock.h"
#include "common/units.h"

enum { ATTEMPT_LIMIT = 3 };

static bool converse(struct conversation *conversation, struct span question, int64_t patience,
                     struct error *error)
{
    struct channel *channel = &conversation->channel;
    struct ucred peer = {0};
    getsockopt(channel->fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    conversation->pid = peer.pid;
    /* If this fails, the refusal is better read than guessed. */
    while (channel_push(channel, &question, error) && question.size &&
           channel_wait(channel, POLLOUT, clock_now() + patience, error))
        continue;
    while (channel_receive(channel, &conversation->reply, clock_now() + patience, error)) {
        if (conversation->reply.id)
            return true;
        /* Behind a socket that systemd made, the peer was systemd. */
        if (span_is(conversation->reply.type, "welcome"))
            conversation->pid = (int)get_int(reply_field(conversation, "pid"));
        document_free(&conversation->reply.document); /* a greeting or a heartbeat */
    }
    if (error->kind == ERROR_TIMEOUT)
        error_set(error, ERROR_SERVICE, "the daemon (pid %d) has not answered for %s", peer.pid,
                  units_duration(patience).text);
    return false;
}

static bool try_asking(struct conversation *conversation, struct span question, bool start,
                       struct error *error)
{
    int64_t patience;
    struct channel *channel = &conversation->channel;
    channel_close(channel);
    return dial_patience(&patience, error) &&
           (start ? dial(channel, &conversation->places, clock_now() + patience, patience, error)
                  : dial_existing(channel, &conversation->places, error)) &&
           converse(conversation, question, patience, error);
}

bool ask(struct conversation *conversation, struct writer *question, bool start,
         struct error *error)
{
    *conversation = (struct conversation){.channel = CHANNEL_CLOSED};
    bool answered = false;
    if (frame_end(question, error) && places_find(&conversation->places, error)) {
        unsigned attempts = 0;
        do
            answered = try_asking(conversation, buffer_span(&question->bytes), start, error);
        while (!answered && start && error->kind == ERROR_RETRY && ++attempts < ATTEMPT_LIMIT);
    }
    writer_free(question);
    if (!answered)
        conversation->reply = (struct frame){0};
    return answered;
}

bool ask_simply(struct conversation *conversation, const char *type, bool start,
                struct error *error)
{
    struct writer question = {0};
    frame_begin(&question, type, 1, 0);
    return ask(conversation, &question, start, error);
}

void hang_up(struct conversation *conversation)
{
    document_free(&conversation->reply.document);
    channel_close(&conversation->channel);
}
