#include "client/lib/record.h"

#include <endian.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "common/files.h"
#include "common/hash.h"

#define MAGIC_STEM "warmjit request "
#define MAGIC MAGIC_STEM "1\n"

/* FNV-1a, 128 bits wide. A collision would cost a compile, and could give no wrong answer. */
__extension__ typedef unsigned __int128 identity;

static void add_bytes(identity *hash, struct span bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        *hash = (*hash ^ (unsigned char)bytes.data[i]) * (((identity)1 << 88) + 0x13b);
}

static void add_text(identity *hash, struct span text)
{
    uint64_t size = text.data ? text.size : UINT64_MAX;
    add_bytes(hash, (struct span){(const char *)&size, sizeof size});
    add_bytes(hash, text);
}

static void identify(identity *hash, const struct request *given);

static void add_field(identity *hash, const struct field *field, const struct request *request)
{
    add_text(hash, field->name);
    if (field->type == FIELD_OPTIONS) {
        for (size_t i = 0; request_next_option(request, &i); i++)
            add_text(hash, request->options.items[i]);
    } else if (field->type == FIELD_INPUTS) {
        for (size_t i = 0; i < request->inputs.count; i++) {
            const struct link_input *input = &request->inputs.items[i];
            add_text(hash, input->name);
            add_text(hash, input->data);
            if (input->unit)
                identify(hash, input->unit);
        }
    } else {
        struct writer value = {0};
        field_put(&value, field, request);
        add_text(hash, buffer_span(&value.bytes));
        writer_free(&value);
    }
}

/* Leaves out what differs from rank to rank and yet makes no other kernel. */
static void identify(identity *hash, const struct request *given)
{
    struct request request = *given;
    const struct toolchain_spec *spec = &request.toolchain;
    request.traits = compiler_traits(spec->compiler, request.options, spec->environment);
    if (!(request.traits & TRAIT_DIRECTORY))
        request.pwd = (struct span){0};
    if (request.scratch)
        request.name = path_base(request.name);
    FOREACH_FIELD (field)
        if (field->record == RECORD_COMPARES && field_is_set(field, &request))
            add_field(hash, field, &request);
}

static bool write_record(const char *path, const struct request *request, struct error *error)
{
    struct request bare = *request;
    struct writer frame = {0};
    struct buffer file = {0};
    FOREACH_FIELD (field)
        if (field->record == RECORD_OMITS)
            memset((char *)&bare + field->offset, 0, field->size);
    request_put(&frame, 1, &bare);
    bool written = frame_end(&frame, error);
    if (written) {
        uint64_t sum = htobe64(hash_bytes(HASH_SEED, buffer_span(&frame.bytes)));
        buffer_append(&file, MAGIC, strlen(MAGIC));
        buffer_append(&file, &sum, sizeof sum);
        buffer_append(&file, frame.bytes.data, frame.bytes.size);
        written = (!file.failed && file_replace(path, buffer_span(&file))) ||
                  error_errno(error, ERROR_SERVICE, "cannot write %s", path);
    }
    buffer_free(&file);
    writer_free(&frame);
    return written;
}

static bool save(const char *directory, const struct request *request, struct error *error)
{
    identity hash = (identity)0x6c62272e07bb0142 << 64 | 0x62b821756295c58d;
    char path[PATH_MAX];
    identify(&hash, request);
    bool named = path_format(path, "%s/%016" PRIx64 "%016" PRIx64 RECORD_SUFFIX, directory,
                             (uint64_t)(hash >> 64), (uint64_t)hash);
    if (named && access(path, F_OK) == 0)
        return true;
    if (!named || !directory_create(directory))
        return error_errno(error, ERROR_SERVICE, "cannot create %s", directory);
    return write_record(path, request, error);
}

void record_request(const struct request *request)
{
    static atomic_bool warned;
    const char *directory = setting_text(SETTING_RECORD);
    struct error error;
    if (directory && !save(directory, request, &error) && !atomic_exchange(&warned, true))
        dprintf(STDERR_FILENO, "warmjit: the recording will be incomplete: %s\n", error.text);
}

bool record_parse(struct span bytes, struct frame *frame, struct request *request,
                  struct error *error)
{
    uint64_t sum;
    size_t head = strlen(MAGIC) + sizeof sum;
    if (!span_starts(bytes, span_of(MAGIC_STEM)))
        return error_set(error, ERROR_INVALID, "it is not a recorded request");
    if (bytes.size < head + FRAME_HEADER)
        return error_set(error, ERROR_INVALID, "it is damaged: it has been cut short");
    if (!span_starts(bytes, span_of(MAGIC)))
        return error_set(error, ERROR_INVALID, "it was recorded by a newer warmjit");
    memcpy(&sum, bytes.data + strlen(MAGIC), sizeof sum);
    if (be64toh(sum) != hash_bytes(HASH_SEED, span_from(bytes, head)))
        return error_set(error, ERROR_INVALID, "it is damaged: its checksum does not match");
    if (!frame_parse(frame, span_from(bytes, head), error))
        return false;
    if (request_get(request, frame, error))
        return true;
    document_free(&frame->document);
    return false;
}
