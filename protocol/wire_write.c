/* The writing half of wire.h. msgpack-c encodes each value straight into the writer's buffer. */
#include "protocol/wire.h"

#include <arpa/inet.h>

/* Copying a span below this size is cheaper than giving writev() another piece. */
enum { LOAN_THRESHOLD = 1024 };
/* Most frames fit in this many bytes, and malloc() serves so small a block from a fast cache. */
enum { USUAL_FRAME = 1000 };

static int append(void *buffer, const char *data, size_t size)
{
    buffer_append(buffer, data, size);
    return 0;
}

#define PACKER(writer) (&(msgpack_packer){&(writer)->bytes, append})

/* Always uses msgpack's "map 16" form, so that put_named() can raise the count in place. */
size_t map_begin(struct writer *writer)
{
    size_t outer = writer->map;
    writer->map = writer->bytes.size + 1;
    buffer_append(&writer->bytes, "\xde\0\0", 3);
    return outer;
}

void map_end(struct writer *writer, size_t outer)
{
    writer->map = outer;
}

struct writer *put_named(struct writer *writer, struct span name)
{
    put_text(writer, name);
    if (!writer->bytes.failed) {
        unsigned char *count = (unsigned char *)writer->bytes.data + writer->map;
        if (++count[1] == 0)
            count[0]++;
    }
    return writer;
}

void put_value(struct writer *writer, const msgpack_object *value)
{
    msgpack_pack_object(PACKER(writer), *value);
}

void put_array(struct writer *writer, size_t count)
{
    msgpack_pack_array(PACKER(writer), count);
}

void put_nil(struct writer *writer)
{
    msgpack_pack_nil(PACKER(writer));
}

void put_bool(struct writer *writer, bool flag)
{
    if (flag)
        msgpack_pack_true(PACKER(writer));
    else
        msgpack_pack_false(PACKER(writer));
}

void put_int(struct writer *writer, int64_t number)
{
    msgpack_pack_int64(PACKER(writer), number);
}

void put_uint(struct writer *writer, uint64_t number)
{
    msgpack_pack_uint64(PACKER(writer), number);
}

void put_text(struct writer *writer, struct span word)
{
    msgpack_pack_str(PACKER(writer), word.size);
    buffer_append(&writer->bytes, word.data, word.size);
}

void put_bytes(struct writer *writer, struct span bytes)
{
    if (!bytes.data) {
        put_nil(writer);
        return;
    }
    msgpack_pack_bin(PACKER(writer), bytes.size);
    buffer_append(&writer->bytes, bytes.data, bytes.size);
}

void put_list(struct writer *writer, struct spans list)
{
    put_array(writer, list.count);
    for (size_t i = 0; i < list.count; i++)
        put_bytes(writer, list.items[i]);
}

void put_names(struct writer *writer, const char *const *names, unsigned count, unsigned set)
{
    put_array(writer, (size_t)__builtin_popcount(set & ((1U << count) - 1)));
    for (unsigned i = 0; i < count; i++)
        if (set & 1U << i)
            put_word(writer, names[i]);
}

void put_loan(struct writer *writer, struct span bytes)
{
    if (bytes.size < LOAN_THRESHOLD || writer->loan_count == WRITER_LOANS) {
        put_bytes(writer, bytes);
        return;
    }
    msgpack_pack_bin(PACKER(writer), bytes.size);
    writer->loans[writer->loan_count].offset = writer->bytes.size;
    writer->loans[writer->loan_count++].span = bytes;
}

void put_items(struct writer *writer, size_t count, struct writer *items)
{
    put_array(writer, count);
    buffer_append(&writer->bytes, items->bytes.data, items->bytes.size);
    if (items->bytes.failed)
        writer->bytes.failed = true;
    writer_free(items);
}

void frame_begin(struct writer *writer, const char *type, uint64_t id)
{
    buffer_reserve(&writer->bytes, USUAL_FRAME);
    buffer_append(&writer->bytes, (char[FRAME_HEADER]){0}, FRAME_HEADER);
    put_array(writer, 3);
    put_word(writer, type);
    put_uint(writer, id);
    map_begin(writer);
}

bool frame_end(struct writer *writer, struct error *error)
{
    if (writer->bytes.failed)
        return error_set(error, ERROR_SERVICE, "out of memory");
    size_t size = writer->bytes.size - FRAME_HEADER;
    for (size_t i = 0; i < writer->loan_count; i++)
        size += writer->loans[i].span.size;
    if (size > FRAME_LIMIT)
        return error_set(error, ERROR_INVALID, "a message of %zu bytes is over the limit of 1 GiB",
                         size);
    uint32_t length = htonl((uint32_t)size);
    memcpy(writer->bytes.data, &length, FRAME_HEADER);
    return true;
}

void frame_error(struct writer *writer, uint64_t id, const struct error *error)
{
    frame_begin(writer, "error", id);
    put_word(put_key(writer, "kind"), error_kind_name(error->kind));
    put_bytes(put_key(writer, "message"), span_of(error->text));
}

size_t writer_pieces(const struct writer *writer, struct iovec pieces[WRITER_PIECES])
{
    size_t count = 0;
    size_t done = 0;
    for (size_t i = 0; i < writer->loan_count; i++) {
        struct span loan = writer->loans[i].span;
        pieces[count++] = (struct iovec){writer->bytes.data + done, writer->loans[i].offset - done};
        pieces[count++] = (struct iovec){(void *)loan.data, loan.size};
        done = writer->loans[i].offset;
    }
    if (done < writer->bytes.size)
        pieces[count++] = (struct iovec){writer->bytes.data + done, writer->bytes.size - done};
    return count;
}

void writer_flatten(const struct writer *writer, struct buffer *out)
{
    struct iovec pieces[WRITER_PIECES];
    for (size_t i = 0, count = writer_pieces(writer, pieces); i < count; i++)
        buffer_append(out, pieces[i].iov_base, pieces[i].iov_len);
    if (writer->bytes.failed)
        out->failed = true;
}

void writer_free(struct writer *writer)
{
    buffer_free(&writer->bytes);
    writer->loan_count = 0;
    writer->map = 0;
}
