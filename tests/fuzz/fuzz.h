/* Helpers for the libFuzzer targets. Each target defines fuzz(), which must accept any bytes. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include <stdio.h>
#include <stdlib.h>

#include "common/span.h"

/* Aborts unless `condition` holds. Unlike assert(), REQUIRE() is active in every build. */
#define REQUIRE(condition) require(condition, #condition, __FILE__, __LINE__)

static inline void require(bool holds, const char *condition, const char *file, int line)
{
    if (holds)
        return;
    fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, condition);
    abort();
}

static inline bool lies_within(struct span part, struct span whole)
{
    return !part.size ||
           (part.data >= whole.data && part.data + part.size <= whole.data + whole.size);
}

static inline size_t count_newlines(struct span text)
{
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++)
        count += text.data[i] == '\n';
    return count;
}

/* Returns `head` and `tail` joined in an allocation of exactly their size, so that ASan sees a read
 * one byte too far. The caller frees the copy. */
static inline char *join_exactly(struct span head, struct span tail)
{
    char *copy = malloc(head.size + tail.size);
    REQUIRE(copy);
    memcpy(mempcpy(copy, head.data, head.size), tail.data, tail.size);
    return copy;
}

static void fuzz(struct span input);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz((struct span){(const char *)data, size});
    return 0;
}

#endif
