#include "server/daemon/connection.h"

#include <assert.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/user.h"
#include "server/base/log.h"
#include "server/daemon/config.h"
#include "server/daemon/early_daemon.h"

/* The daemon bounds the memory that requests take by not reading from clients. Sizes are in bytes.
 */
enum {
    /* A client whose unanswered requests are larger than this is not read. No more than this counts
     * against SHARED_BUDGET, so that a single client cannot hold up the others. */
    CLIENT_BUDGET = 32 << 20,
    /* Once all clients' unanswered requests are larger than this, each has only its ALLOWANCE. */
    SHARED_BUDGET = 80 << 20,
    /* What a client may send however short memory is. A larger frame may have to wait in line. */
    ALLOWANCE = 1 << 20,
    /* Once the partly read frames are larger than this, large frames are read one at a time. */
    BYTES_ARRIVING = 32 << 20,
    /* A client whose turn it is must send this much between two heartbeats to keep the turn. */
    LEAST_PROGRESS = 32 << 10,
    CALL_OVERHEAD = 4096, /* what a call costs beside its frame */
    IDLE_MILLISECONDS = 250,
    /* A client with more replies than this still unread is not read until it has caught up. */
    UNSENT_LIMIT = 4 << 20,
};

struct connection {
    LIST_ENTRY(connection) link;
    struct stream *stream;
    int pid;
    bool greeted;
    uint64_t active;  /* when the socket was last read or written, by uv_now() */
    size_t arriving;  /* bytes of a frame that is partly read */
    size_t in_flight; /* bytes of the unanswered requests */
    bool in_line;     /* a large frame is waiting for its turn to be read */
    TAILQ_ENTRY(connection) line_link;
    TAILQ_HEAD(, call) calls;
};

static call_handler *handler;
static LIST_HEAD(, connection) connections;
static size_t connection_count;
static size_t bytes_shared; /* what counts against SHARED_BUDGET */

static ARRAY(int) kept_sockets; /* see connection_keep_until_exit() */

static size_t bytes_arriving;
static TAILQ_HEAD(, connection) line = TAILQ_HEAD_INITIALIZER(line);
static struct connection *favoured; /* whose large frame is being read though memory is short */
static size_t favoured_progress;    /* how far that frame had got at the last heartbeat */

static void set_in_line(struct connection *connection, bool in_line)
{
    if (in_line && !connection->in_line)
        TAILQ_INSERT_TAIL(&line, connection, line_link);
    else if (!in_line && connection->in_line)
        TAILQ_REMOVE(&line, connection, line_link);
    connection->in_line = in_line;
}

/* Pauses or resumes reading from the connection, according to the budgets. */
static void update_reading(struct connection *connection)
{
    connection->active = uv_now(uv_default_loop());
    assert(bytes_arriving >= connection->arriving);
    bytes_arriving -= connection->arriving;
    bool has_ended_frame = stream_partial(connection->stream) < connection->arriving;
    connection->arriving = stream_partial(connection->stream);
    bytes_arriving += connection->arriving;
    /* Judged by the header, so that a crowd of clients in line holds only a single read each. */
    bool large = stream_announced(connection->stream) > ALLOWANCE;
    if (favoured == connection && has_ended_frame)
        favoured = NULL;
    bool is_short = bytes_shared > SHARED_BUDGET;
    set_in_line(connection,
                large && favoured != connection && (bytes_arriving > BYTES_ARRIVING || is_short));
    size_t budget = CLIENT_BUDGET;
    if (is_short)
        budget = ALLOWANCE;
    stream_pause(connection->stream, connection->in_line || connection->in_flight > budget ||
                                         stream_unsent(connection->stream) > UNSENT_LIMIT);
}

/* A whole request frees its memory when it is answered, but a partly read frame never does. So the
 * first client in line may always finish its frame. */
static void advance_line(void)
{
    if (favoured || TAILQ_EMPTY(&line) || bytes_shared > SHARED_BUDGET)
        return;
    favoured = TAILQ_FIRST(&line);
    favoured_progress = 0;
    update_reading(favoured);
}

static void regulate_reading(void *owner)
{
    update_reading(owner);
    advance_line();
}

/* A client that has stopped in the middle of its frame loses its turn. */
static void check_favoured(void)
{
    struct connection *slow = favoured;
    if (slow && slow->arriving - favoured_progress < LEAST_PROGRESS) {
        favoured = NULL;
        regulate_reading(slow);
    } else if (slow) {
        favoured_progress = slow->arriving;
    }
}

static size_t shared_bytes_of(const struct connection *connection)
{
    return MIN(connection->in_flight, CLIENT_BUDGET);
}

static void set_in_flight(struct connection *connection, size_t size)
{
    bytes_shared -= shared_bytes_of(connection);
    connection->in_flight = size;
    bytes_shared += shared_bytes_of(connection);
}

void call_begin(struct call *call, struct connection *connection, const struct packet *packet,
                void (*abandon)(struct call *call))
{
    *call = (struct call){connection, packet->frame.id, packet->bytes.size + CALL_OVERHEAD, abandon,
                          .link = {0}};
    TAILQ_INSERT_TAIL(&connection->calls, call, link);
    set_in_flight(connection, connection->in_flight + call->size);
}

static void end_call(struct connection *connection, struct call *call)
{
    assert(call->connection == connection && connection->in_flight >= call->size);
    TAILQ_REMOVE(&connection->calls, call, link);
    call->connection = NULL;
    set_in_flight(connection, connection->in_flight - call->size);
}

void call_tell(struct call *call, struct writer *writer)
{
    if (call->connection)
        stream_send(call->connection->stream, writer, NULL);
    writer_free(writer);
}

void call_reply(struct call *call, struct writer *writer, void *lender)
{
    struct connection *connection = call->connection;
    if (!connection) {
        writer_free(writer);
        return;
    }
    end_call(connection, call);
    stream_send(connection->stream, writer, lender);
    regulate_reading(connection);
}

void call_fail(struct call *call, const struct error *error)
{
    struct writer writer = {0};
    frame_error(&writer, call->id, error);
    call_reply(call, &writer, NULL);
}

static void close_connection(struct connection *connection)
{
    for (struct call *call; (call = TAILQ_FIRST(&connection->calls));) {
        end_call(connection, call);
        if (call->abandon)
            call->abandon(call);
    }
    set_in_line(connection, false);
    bytes_arriving -= connection->arriving;
    if (favoured == connection)
        favoured = NULL;
    advance_line();
    stream_close(connection->stream);
    LIST_REMOVE(connection, link);
    connection_count--;
    free(connection);
}

static void send_error(struct connection *connection, uint64_t id, const struct error *error)
{
    struct writer writer = {0};
    frame_error(&writer, id, error);
    stream_send(connection->stream, &writer, NULL);
}

static void on_end(void *owner, const struct error *error)
{
    struct connection *connection = owner;
    if (error->kind != ERROR_DISCONNECTED) {
        log_line("closing the connection of process %d: %s", connection->pid, error->text);
        send_error(connection, 0, error);
    }
    close_connection(connection);
}

static bool check_hello(const struct frame *frame, struct error *error)
{
    if (!span_is(frame->type, "hello"))
        return error_set(error, ERROR_INVALID, "the first message must be \"hello\"");
    uint64_t newest = get_uint(get_field(frame->body, "protocol"));
    uint64_t oldest = newest;
    if (get_field(frame->body, "oldest_protocol"))
        oldest = get_uint(get_field(frame->body, "oldest_protocol"));
    if (newest < PROTOCOL_VERSION || oldest > PROTOCOL_VERSION)
        return error_set(error, ERROR_REFUSED,
                         "the daemon is warmjit %s, which speaks only protocol %d", WARMJIT_VERSION,
                         PROTOCOL_VERSION);
    wire_value files = get_field(frame->body, "view");
    if (files && (get_uint(get_item(files, 0)) != config.places.files.mounts ||
                  get_uint(get_item(files, 1)) != config.places.files.root_device ||
                  get_uint(get_item(files, 2)) != config.places.files.root_inode))
        return error_set(error, ERROR_REFUSED,
                         "the daemon sees other files than this process does");
    wire_value settings = get_field(frame->body, "settings");
    if (settings && early_daemon_gives_way(get_uint(settings)))
        return error_set(error, ERROR_DISCONNECTED, "the daemon has other settings");
    return true;
}

static void greet(struct connection *connection, const struct frame *frame)
{
    struct error error;
    if (!check_hello(frame, &error)) {
        on_end(connection, &error);
        return;
    }
    struct writer writer = {0};
    frame_begin(&writer, "welcome", frame->id);
    put_uint(put_key(&writer, "protocol"), PROTOCOL_VERSION);
    put_word(put_key(&writer, "release"), WARMJIT_VERSION);
    put_int(put_key(&writer, "pid"), getpid());
    stream_send(connection->stream, &writer, NULL);
    connection->greeted = true;
}

static void on_packet(void *owner, struct packet *packet)
{
    struct connection *connection = owner;
    if (connection->greeted)
        handler(connection, packet);
    else
        greet(connection, &packet->frame);
}

void connections_open(call_handler *chosen)
{
    handler = chosen;
}

static const struct stream_callbacks callbacks = {on_packet, on_end, regulate_reading};

static void add_connection(struct connection *connection)
{
    if (!connection->stream) {
        free(connection);
        return;
    }
    connection->active = uv_now(uv_default_loop());
    TAILQ_INIT(&connection->calls);
    LIST_INSERT_HEAD(&connections, connection, link);
    connection_count++;

    struct ucred peer = {.uid = (uid_t)-1};
    getsockopt(stream_fd(connection->stream), SOL_SOCKET, SO_PEERCRED, &peer,
               &(socklen_t){sizeof peer});
    connection->pid = peer.pid;
    if (peer.uid != user_id())
        on_end(connection, &(struct error){ERROR_REFUSED, "the daemon belongs to another user"});
}

void connection_accept(uv_stream_t *listener)
{
    struct connection *connection = NEW(struct connection);
    connection->stream = stream_accept(listener, &callbacks, connection);
    add_connection(connection);
}

void connection_adopt(int fd)
{
    struct connection *connection = NEW(struct connection);
    connection->stream = stream_open(fd, &callbacks, connection);
    add_connection(connection);
}

bool connections_make_room(void)
{
    if (connection_count < config.clients)
        return true;
    uint64_t before = uv_now(uv_default_loop()) - IDLE_MILLISECONDS;
    for (struct connection *c = LIST_FIRST(&connections); c; c = LIST_NEXT(c, link)) {
        if (c->active < before && TAILQ_EMPTY(&c->calls) && !c->in_line) {
            close_connection(c);
            return true;
        }
    }
    return false;
}

int connection_pid(const struct connection *connection)
{
    return connection->pid;
}

void connection_warn(struct connection *connection, const char *text)
{
    struct writer writer = {0};
    frame_begin(&writer, "alive", 0);
    put_bytes(put_key(&writer, "warning"), span_of(text));
    stream_send(connection->stream, &writer, NULL);
}

void connections_beat(void)
{
    check_favoured();
    for (struct connection *c = LIST_FIRST(&connections); c; c = LIST_NEXT(c, link)) {
        if ((TAILQ_EMPTY(&c->calls) && !c->in_line) || stream_unsent(c->stream))
            continue;
        struct writer writer = {0};
        frame_begin(&writer, "alive", 0);
        stream_send(c->stream, &writer, NULL);
        regulate_reading(c);
    }
}

void connection_keep_until_exit(const struct connection *connection)
{
    int fd = fcntl(stream_fd(connection->stream), F_DUPFD_CLOEXEC, 0);
    if (fd >= 0)
        XARRAY_PUSH(&kept_sockets, fd);
}

void connections_beat_until_exit(void)
{
    struct writer writer = {0};
    frame_begin(&writer, "alive", 0);
    frame_end(&writer, &(struct error){0});
    struct span frame = xspan(&writer.bytes);
    ARRAY_FOREACH (const int, fd, &kept_sockets)
        send(*fd, frame.data, frame.size, MSG_DONTWAIT);
    writer_free(&writer);
}

void connections_close(void)
{
    for (struct connection *c = LIST_FIRST(&connections), *next; c; c = next) {
        next = LIST_NEXT(c, link);
        close_connection(c);
    }
}

size_t connections_request_bytes(void)
{
    return bytes_shared;
}

size_t connections_count(void)
{
    return connection_count;
}

bool connections_include(int pid)
{
    for (struct connection *c = LIST_FIRST(&connections); c; c = LIST_NEXT(c, link))
        if (c->pid == pid)
            return true;
    return false;
}

bool connections_have_unsent(void)
{
    for (struct connection *c = LIST_FIRST(&connections); c; c = LIST_NEXT(c, link))
        if (stream_unsent(c->stream))
            return true;
    return false;
}
