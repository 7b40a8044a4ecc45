#include "client/program/rehearsals.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "client/lib/spawn.h"
#include "common/clock.h"
#include "common/files.h"
#include "common/hash.h"
#include "common/places.h"
#include "protocol/channel.h"
#include "protocol/worker.h"

enum { FILE_LIMIT = 1024 };

/* Writes to `key` all that tells rehearsals apart, other than variables and files. */
static bool make_key(struct buffer *key, struct spans command, int status)
{
    char cwd[PATH_MAX];
    if (!getcwd(cwd, sizeof cwd))
        return false;
    buffer_printf(key, "%s %d %s", WARMJIT_VERSION, status, cwd);
    for (size_t i = 0; i < command.count; i++)
        buffer_printf(key, "%c%.*s", '\0', SPAN_ARG(command.items[i]));
    return !key->failed;
}

static bool find_file(char path[PATH_MAX], struct span key)
{
    struct places places;
    struct error ignored;
    unsigned number = (unsigned)(hash_bytes(HASH_SEED, key) % FILE_LIMIT);
    return places_find(&places, &ignored) &&
           path_format(path, "%s/rehearsals/%u", places.cache, number);
}

/* Takes the checksum off the end of `bytes`. Fails unless the checksum is that of the rest. */
static bool remove_checksum(struct span *bytes)
{
    uint64_t stored;
    if (bytes->size < sizeof stored)
        return false;
    bytes->size -= sizeof stored;
    memcpy(&stored, bytes->data + bytes->size, sizeof stored);
    return stored == hash_bytes(HASH_SEED, *bytes);
}

/* Parses `held->bytes`, and checks that they are the undamaged rehearsal with `key`. */
static bool parse(struct held_rehearsal *held, struct span key)
{
    struct error ignored;
    size_t size;
    struct span bytes = buffer_span(&held->bytes);
    if (!remove_checksum(&bytes) || !frame_measure(bytes, &size, &ignored) || !size ||
        size != bytes.size || !frame_parse(&held->frame, bytes, &ignored)) {
        held->frame = (struct frame){0};
        return false;
    }
    return span_equal(get_bytes(get_field(held->frame.body, "key")), key) &&
           rehearsal_get(&held->rehearsal, &held->frame);
}

/* An absent `key` asks for a rehearsal of single use. */
static void put_question(struct writer *writer, struct spans command, int status, struct span key)
{
    size_t count = 0;
    while (environ && environ[count])
        count++;
    frame_begin(writer, "rehearse", 0);
    put_list(put_key(writer, "command"), command);
    put_int(put_key(writer, "status"), status);
    put_bool(put_key(writer, "is_single_use"), !key.data);
    put_array(put_key(writer, "environment"), count);
    for (size_t i = 0; i < count; i++)
        put_bytes(writer, span_of(environ[i]));
}

/* Sets `bytes` to the stored form of the rehearsal in `answer`, with its `key`. */
static bool encode(struct buffer *bytes, struct frame *answer, struct span key)
{
    struct rehearsal rehearsal;
    struct writer writer = {0};
    struct error ignored;
    if (!rehearsal_get(&rehearsal, answer))
        return false;
    frame_begin(&writer, "rehearsal", 0);
    put_bytes(put_key(&writer, "key"), key);
    rehearsal_put(&writer, &rehearsal);
    bool is_whole = frame_end(&writer, &ignored);
    *bytes = writer.bytes;
    uint64_t checksum = hash_bytes(HASH_SEED, buffer_span(bytes));
    buffer_append(bytes, &checksum, sizeof checksum);
    return is_whole && !bytes->failed;
}

/* The worker has its own limit on time. */
static bool ask_worker(struct buffer *bytes, struct spans command, int status, struct span key)
{
    const struct spawn worker = {.name = WORKER_PROGRAM,
                                 .argument = REHEARSE_ARGUMENT,
                                 .child_fd = WORKER_CONTROL_FD,
                                 .title = "a worker"};
    struct channel channel;
    struct error ignored;
    pid_t pid = spawn_program(&worker, &channel, &ignored);
    bool ok = false;
    if (pid >= 0) {
        struct writer question = {0};
        struct frame answer;
        put_question(&question, command, status, key);
        if (channel_send(&channel, &question, NEVER, &ignored) &&
            channel_receive(&channel, &answer, NEVER, &ignored)) {
            ok = encode(bytes, &answer, key);
            document_free(&answer.document);
        }
    }
    channel_close(&channel);
    if (pid >= 0)
        spawn_reap(pid);
    return ok;
}

/* A failure only costs another rehearsal. A write beyond `ulimit -f` would kill this process. */
static void store(const char *path, struct span bytes)
{
    char directory[PATH_MAX];
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes.size <= limit.rlim_cur &&
        path_copy(directory, path_parent(span_of(path))) && directory_create(directory))
        file_replace(path, bytes);
}

static bool read_or_make(struct held_rehearsal *held, struct spans command, int status,
                         struct span key)
{
    char path[PATH_MAX];
    if (!find_file(path, key))
        return false;
    if (file_read(path, &held->bytes) && parse(held, key) && rehearsal_holds(&held->rehearsal))
        return true;
    rehearsals_release(held);
    if (!ask_worker(&held->bytes, command, status, key) || !parse(held, key))
        return false;
    if (held->rehearsal.is_lasting)
        store(path, buffer_span(&held->bytes));
    return true;
}

bool rehearsals_get(struct held_rehearsal *held, struct spans command, int status)
{
    struct buffer key = {0};
    *held = (struct held_rehearsal){0};
    bool is_known =
        make_key(&key, command, status) && read_or_make(held, command, status, buffer_span(&key));
    buffer_free(&key);
    return is_known && held->rehearsal.driver.count;
}

bool rehearsals_get_once(struct held_rehearsal *held, struct spans command)
{
    const struct span no_key = {0};
    *held = (struct held_rehearsal){0};
    return ask_worker(&held->bytes, command, EXIT_SUCCESS, no_key) && parse(held, no_key) &&
           held->rehearsal.driver.count;
}

void rehearsals_release(struct held_rehearsal *held)
{
    if (held->frame.body)
        document_free(&held->frame.document);
    buffer_free(&held->bytes);
    *held = (struct held_rehearsal){0};
}
