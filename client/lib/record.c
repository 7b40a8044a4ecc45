#include "client/lib/record.h"

#include <endian.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/files.h"
#include "common/hash.h"

#define MAGIC_STEM "warmjit request "
#define MAGIC_WHOLE MAGIC_STEM "1\n"
#define MAGIC_WITH_HEADERS_APART MAGIC_STEM "2\n"
#define HEADERS "headers"
#define FAILED_SUFFIX ".failed"

/* Puts each in-memory header of a request, and of its units, through one of the two functions that
 * exchange a text and its name. */
struct exchange {
    struct span directory;
    msgpack_zone *arena;
    bool (*apply)(struct exchange *exchange, struct span *header, struct error *error);
    size_t count;
};

static void *copy_into(msgpack_zone *arena, const void *items, size_t size)
{
    void *copy = msgpack_zone_malloc(arena, size);
    return copy && size ? memcpy(copy, items, size) : copy;
}

/* What `request` points to is left as it is. */
static bool exchange_headers(struct exchange *exchange, struct request *request,
                             struct error *error)
{
    struct spans *texts = &request->header_texts;
    struct link_inputs *inputs = &request->inputs;
    texts->items = copy_into(exchange->arena, texts->items, texts->count * sizeof *texts->items);
    inputs->items =
        copy_into(exchange->arena, inputs->items, inputs->count * sizeof *inputs->items);
    if (!texts->items || !inputs->items)
        return error_set(error, ERROR_SERVICE, "out of memory");
    for (size_t i = 0; i < texts->count; i++, exchange->count++)
        if (!exchange->apply(exchange, &texts->items[i], error))
            return false;
    for (size_t i = 0; i < inputs->count; i++) {
        struct request **unit = &inputs->items[i].unit;
        if (*unit && !(*unit = copy_into(exchange->arena, *unit, sizeof **unit)))
            return error_set(error, ERROR_SERVICE, "out of memory");
        if (*unit && !exchange_headers(exchange, *unit, error))
            return false;
    }
    return true;
}

/* ---- Writing. ---- */

static bool store_header(struct exchange *exchange, struct span *header, struct error *error)
{
    struct identity name = identity_of_text(*header);
    char directory[PATH_MAX];
    char path[PATH_MAX];
    bool stored = path_format(directory, "%.*s/" HEADERS, SPAN_ARG(exchange->directory)) &&
                  path_format(path, "%s/%s", directory, name.text) &&
                  (access(path, F_OK) == 0 || ((mkdir(directory, 0777) == 0 || errno == EEXIST) &&
                                               file_replace(path, *header)));
    return (stored && arena_join(exchange->arena, JOINED(span_of(name.text)), header)) ||
           error_errno(error, ERROR_SERVICE, "cannot write to %s", directory);
}

static bool write_frame(const char *path, const char *magic, const struct request *request,
                        struct error *error)
{
    struct writer frame = {0};
    struct buffer file = {0};
    request_put(&frame, 1, request);
    bool written = frame_end(&frame, error);
    if (written) {
        uint64_t sum = htobe64(hash_bytes(HASH_SEED, buffer_span(&frame.bytes)));
        buffer_append(&file, magic, strlen(magic));
        buffer_append(&file, &sum, sizeof sum);
        buffer_append(&file, frame.bytes.data, frame.bytes.size);
        written = (!file.failed && file_replace(path, buffer_span(&file))) ||
                  error_errno(error, ERROR_SERVICE, "cannot write %s", path);
    }
    buffer_free(&file);
    writer_free(&frame);
    return written;
}

/* The headers go first, so that no request is without them. */
static bool write_record(const char *directory, const char *path, const struct request *request,
                         struct error *error)
{
    struct request bare = *request;
    struct exchange exchange = {span_of(directory), msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE),
                                .apply = store_header};
    if (!exchange.arena)
        return error_set(error, ERROR_SERVICE, "out of memory");
    FOREACH_FIELD (field)
        if (field->record == RECORD_OMITS)
            memset((char *)&bare + field->offset, 0, field->size);
    bool written =
        exchange_headers(&exchange, &bare, error) &&
        write_frame(path, exchange.count ? MAGIC_WITH_HEADERS_APART : MAGIC_WHOLE, &bare, error);
    msgpack_zone_free(exchange.arena);
    return written;
}

static bool save(const char *directory, const struct identity *name, const struct request *request,
                 struct error *error)
{
    char path[PATH_MAX];
    bool named = path_format(path, "%s/%s" RECORD_SUFFIX, directory, name->text);
    if (named && access(path, F_OK) == 0)
        return true;
    if (!named || !directory_create(directory))
        return error_errno(error, ERROR_SERVICE, "cannot create %s", directory);
    return write_record(directory, path, request, error);
}

struct identity record_request(const struct request *request)
{
    static atomic_bool warned;
    const char *directory = setting_text(SETTING_RECORD);
    if (!directory)
        return (struct identity){""};
    struct identity name = identity_of_request(request);
    struct error error;
    if (!save(directory, &name, request, &error) && !atomic_exchange(&warned, true))
        dprintf(STDERR_FILENO, "warmjit: the recording will be incomplete: %s\n", error.text);
    return name;
}

void record_verdict(const struct identity *name, bool failed)
{
    const char *directory = name->text[0] ? setting_text(SETTING_RECORD) : NULL;
    char path[PATH_MAX];
    if (!directory || !path_format(path, "%s/%s" FAILED_SUFFIX, directory, name->text) ||
        (access(path, F_OK) == 0) == failed)
        return;
    if (failed)
        file_replace(path, span_of(""));
    else
        unlink(path);
}

/* ---- Reading. ---- */

bool record_had_failed(const char *path)
{
    char marker[PATH_MAX];
    return path_format(marker, "%.*s" FAILED_SUFFIX, (int)(strlen(path) - strlen(RECORD_SUFFIX)),
                       path) &&
           access(marker, F_OK) == 0;
}

static bool load_header(struct exchange *exchange, struct span *header, struct error *error)
{
    struct span name = *header;
    struct buffer text = {0};
    char path[PATH_MAX];
    if (name.size != sizeof(struct identity) - 1 || span_contains(name, "/"))
        return error_set(error, ERROR_INVALID, "it is damaged: a header has no proper name");
    if (!path_format(path, "%.*s" HEADERS "/%.*s", SPAN_ARG(exchange->directory), SPAN_ARG(name)) ||
        !file_read(path, &text) || !msgpack_zone_push_finalizer(exchange->arena, free, text.data)) {
        error_errno(error, ERROR_INVALID, "cannot read its header %s", path);
        buffer_free(&text);
        return false;
    }
    *header = buffer_span(&text);
    return span_is(name, identity_of_text(*header).text) ||
           error_set(error, ERROR_INVALID, "its header %s is damaged", path);
}

bool record_parse(struct span bytes, const char *path, struct frame *frame, struct request *request,
                  struct error *error)
{
    uint64_t sum;
    size_t head = strlen(MAGIC_WHOLE) + sizeof sum;
    if (!span_starts(bytes, span_of(MAGIC_STEM)))
        return error_set(error, ERROR_INVALID, "it is not a recorded request");
    if (bytes.size < head + FRAME_HEADER)
        return error_set(error, ERROR_INVALID, "it is damaged: it has been cut short");
    bool whole = span_starts(bytes, span_of(MAGIC_WHOLE));
    if (!whole && !span_starts(bytes, span_of(MAGIC_WITH_HEADERS_APART)))
        return error_set(error, ERROR_INVALID, "it was recorded by a newer warmjit");
    memcpy(&sum, bytes.data + strlen(MAGIC_WHOLE), sizeof sum);
    if (be64toh(sum) != hash_bytes(HASH_SEED, span_from(bytes, head)))
        return error_set(error, ERROR_INVALID, "it is damaged: its checksum does not match");
    if (!frame_parse(frame, span_from(bytes, head), error))
        return false;
    struct exchange exchange = {path_directory(span_of(path)), frame->document.zone,
                                .apply = load_header};
    if (request_get(request, frame, error) &&
        (whole || exchange_headers(&exchange, request, error)))
        return true;
    document_free(&frame->document);
    return false;
}
