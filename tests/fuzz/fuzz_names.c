/* Fuzzes the search for kernel names in code, and the rewriting of paths below base directories. */
#include "protocol/kernel_names.h"
#include "server/manifest/base_dirs.h"
#include "tests/fuzz/fuzz.h"

static void find_names(struct span input)
{
    struct request request = {.source = input};
    for (size_t kind = 0; kind < OUTPUT_COUNT; kind++) {
        struct result result = {0};
        result.outputs[kind] = input;
        struct kernel_names names = kernel_names_find(&request, &result);
        REQUIRE(memchr(names.text, '\0', sizeof names.text));
    }
}

/* Checks that replacing the base directories in `input` by numbers, and restoring them, gives
 * `input` back. */
static void move_and_restore(struct span input)
{
    struct span bases[] = {span_of("/a"), span_of(""), span_of("/a/b")};
    struct request request = {.toolchain.compiler = &nvrtc_compiler,
                              .source = input,
                              .name = input,
                              .options = {&input, 1},
                              .base_dirs = {bases, COUNT_OF(bases)}};
    struct buffer restored = {0};
    base_dirs_restore(request.base_dirs, input, &restored);
    msgpack_zone *arena = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE);
    REQUIRE(arena);
    if (!memchr(input.data, '\0', input.size) && !span_contains(input, "warmjit-base")) {
        request_make_portable(&request, arena);
        const struct span texts[] = {request.source, request.name, request.options.items[0]};
        for (size_t i = 0; i < COUNT_OF(texts); i++) {
            restored.size = 0;
            REQUIRE(base_dirs_restore(request.base_dirs, texts[i], &restored));
            REQUIRE(span_equal(buffer_span(&restored), input));
        }
    }
    buffer_free(&restored);
    msgpack_zone_free(arena);
}

static void fuzz(struct span input)
{
    find_names(input);
    move_and_restore(input);
}
