/* Includes cmocka after the headers that cmocka needs, and adds helpers for the C tests. */
#ifndef TESTS_TESTING_H
#define TESTS_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "common/span.h"

/* A span of a string literal that may contain NULs. */
#define BYTES(literal) ((struct span){literal, sizeof(literal) - 1})

#define assert_contains(text, part)                          \
    do {                                                     \
        if (!strstr(text, part))                             \
            fail_msg("\"%s\" is not in \"%s\"", part, text); \
    } while (0)

#endif
