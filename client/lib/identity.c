#include "client/lib/identity.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/files.h"

__extension__ typedef unsigned __int128 wide_hash;

#define WIDE_SEED ((wide_hash)0x6c62272e07bb0142 << 64 | 0x62b821756295c58d)

struct hasher {
    wide_hash hash;
    bool ignores_location; /* see identity_of_kernel() */
};

static void add_bytes(wide_hash *hash, struct span bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        *hash = (*hash ^ (unsigned char)bytes.data[i]) * (((wide_hash)1 << 88) + 0x13b);
}

/* Hashes the size and then the bytes, so that adjacent texts cannot run together, and an absent
 * text differs from an empty text. */
static void add_text(wide_hash *hash, struct span text)
{
    uint64_t size = UINT64_MAX;
    if (text.data)
        size = text.size;
    add_bytes(hash, (struct span){(const char *)&size, sizeof size});
    add_bytes(hash, text);
}

static struct identity format_identity(wide_hash hash)
{
    struct identity identity;
    snprintf(identity.text, sizeof identity.text, "%016" PRIx64 "%016" PRIx64,
             (uint64_t)(hash >> 64), (uint64_t)hash);
    return identity;
}

static void add_request(struct hasher *hasher, const struct request *given);

static void add_field(struct hasher *hasher, const struct field *field,
                      const struct request *request)
{
    wide_hash *hash = &hasher->hash;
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
                add_request(hasher, input->unit);
        }
    } else {
        struct writer value = {0};
        field_put(&value, field, request);
        add_text(hash, buffer_span(&value.bytes));
        writer_free(&value);
    }
}

static void add_request(struct hasher *hasher, const struct request *given)
{
    struct request request = *given;
    const struct toolchain_spec *spec = &request.toolchain;
    request.traits = compiler_traits(spec->compiler, request.options, spec->environment);
    if (!(request.traits & TRAIT_DIRECTORY))
        request.pwd = (struct span){0};
    if (request.scratch)
        request.name = path_base(request.name);
    if (hasher->ignores_location) {
        request.toolchain = (struct toolchain_spec){.compiler = spec->compiler};
        request.cwd = request.pwd = (struct span){0};
        request.base_dirs.count = 0;
    }
    FOREACH_FIELD (field)
        if (field->record == RECORD_COMPARES && field_is_set(field, &request))
            add_field(hasher, field, &request);
}

struct identity identity_of_text(struct span text)
{
    wide_hash hash = WIDE_SEED;
    add_text(&hash, text);
    return format_identity(hash);
}

static struct identity identify(const struct request *request, bool ignores_location)
{
    struct hasher hasher = {WIDE_SEED, ignores_location};
    add_request(&hasher, request);
    return format_identity(hasher.hash);
}

struct identity identity_of_request(const struct request *request)
{
    return identify(request, false);
}

struct identity identity_of_kernel(const struct request *request)
{
    return identify(request, true);
}
