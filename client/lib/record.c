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

/* A pass over the in-memory headers of a request and of the request's units. `convert` is
 * store_header(), which replaces a header's text with an ID, or load_header(), which does the
 * reverse. */
struct mapping {
    struct span directory;
    msgpack_zone *arena;
    bool (*convert)(struct mapping *mapping, struct span *header, struct error *error);
    size_t count; /* of the headers converted so far */
};

static void *copy_into(msgpack_zone *arena, const void *items, size_t size)
{
    void *copy = msgpack_zone_malloc(arena, size);
    if (copy && size)
        memcpy(copy, items, size);
    return copy;
}

/* Converts every header. The lists and units of `request` are first copied into the arena, since
 * the originals belong to the caller. */
static bool map_headers(struct mapping *mapping, struct request *request, struct error *error)
{
    struct spans *texts = &request->header_texts;
    struct link_inputs *inputs = &request->inputs;
    texts->items = copy_into(mapping->arena, texts->items, texts->count * sizeof *texts->items);
    inputs->items = copy_into(mapping->arena, inputs->items, inputs->count * sizeof *inputs->items);
    if (!texts->items || !inputs->items)
        return error_set(error, ERROR_SERVICE, "out of memory");
    for (size_t i = 0; i < texts->count; i++, mapping->count++)
        if (!mapping->convert(mapping, &texts->items[i], error))
            return false;
    for (size_t i = 0; i < inputs->count; i++) {
        struct request **unit = &inputs->items[i].unit;
        if (!*unit)
            continue;
        *unit = copy_into(mapping->arena, *unit, sizeof **unit);
        if (!*unit)
            return error_set(error, ERROR_SERVICE, "out of memory");
        if (!map_headers(mapping, *unit, error))
            return false;
    }
    return true;
}

/* ---- Writing. ---- */

/* Writes `text` to the file `name` in `directory`, unless that file exists. */
static bool write_header_file(const char *directory, const char *name, struct span text)
{
    char path[PATH_MAX];
    if (!path_format(path, "%s/%s", directory, name))
        return false;
    if (access(path, F_OK) == 0)
        return true;
    if (mkdir(directory, 0777) != 0 && errno != EEXIST)
        return false;
    return file_replace(path, text);
}

static bool store_header(struct mapping *mapping, struct span *header, struct error *error)
{
    struct identity name = identity_of_text(*header);
    char directory[PATH_MAX];
    if (!path_format(directory, "%.*s/" HEADERS, SPAN_ARG(mapping->directory)) ||
        !write_header_file(directory, name.text, *header) ||
        !arena_join(mapping->arena, JOINED(span_of(name.text)), header))
        return error_errno(error, ERROR_SERVICE, "cannot write to %s", directory);
    return true;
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
        if (file.failed || !file_replace(path, buffer_span(&file)))
            written = error_errno(error, ERROR_SERVICE, "cannot write %s", path);
    }
    buffer_free(&file);
    writer_free(&frame);
    return written;
}

/* Writes the headers before the request, so that a reader never finds a request whose headers are
 * missing. */
static bool write_record(const char *directory, const char *path, const struct request *request,
                         struct error *error)
{
    struct request stored = *request;
    struct mapping mapping = {span_of(directory), msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE),
                              .convert = store_header};
    if (!mapping.arena)
        return error_set(error, ERROR_SERVICE, "out of memory");
    FOREACH_FIELD (field)
        if (field->record == RECORD_OMITS)
            memset((char *)&stored + field->offset, 0, field->size);
    bool written = map_headers(&mapping, &stored, error);
    if (written) {
        const char *magic = mapping.count ? MAGIC_WITH_HEADERS_APART : MAGIC_WHOLE;
        written = write_frame(path, magic, &stored, error);
    }
    msgpack_zone_free(mapping.arena);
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
    if (!name->text[0])
        return;
    const char *directory = setting_text(SETTING_RECORD);
    char path[PATH_MAX];
    if (!directory || !path_format(path, "%s/%s" FAILED_SUFFIX, directory, name->text))
        return;
    bool marked = access(path, F_OK) == 0;
    if (failed && !marked)
        file_replace(path, span_of(""));
    else if (!failed && marked)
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

static bool load_header(struct mapping *mapping, struct span *header, struct error *error)
{
    struct span name = *header;
    struct buffer text = {0};
    char path[PATH_MAX];
    if (name.size != sizeof(struct identity) - 1 || span_contains(name, "/"))
        return error_set(error, ERROR_INVALID, "it is damaged: a header has no proper name");
    if (!path_format(path, "%.*s" HEADERS "/%.*s", SPAN_ARG(mapping->directory), SPAN_ARG(name)) ||
        !file_read(path, &text) || !msgpack_zone_push_finalizer(mapping->arena, free, text.data)) {
        error_errno(error, ERROR_INVALID, "cannot read its header %s", path);
        buffer_free(&text);
        return false;
    }
    *header = buffer_span(&text);
    if (!span_is(name, identity_of_text(*header).text))
        return error_set(error, ERROR_INVALID, "its header %s is damaged", path);
    return true;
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
    struct mapping mapping = {path_directory(span_of(path)), frame->document.zone,
                              .convert = load_header};
    if (request_get(request, frame, error) && (whole || map_headers(&mapping, request, error)))
        return true;
    document_free(&frame->document);
    return false;
}
