/* What a transcript holds that bears on wrapping: its marked functions and its launches. */
#ifndef REWRITE_WRAP_SURVEY_H
#define REWRITE_WRAP_SURVEY_H

#include "rewrite/wrap/input.h"

/* Each of its texts is an offset into the survey's `strings`. */
struct marked {
    struct span name;
    struct place place;
    size_t order;
    size_t openers;                              /* "namespace a { namespace b { " */
    size_t closers;                              /* " } }" */
    size_t qualifier;                            /* "a::b::" */
    size_t parameters, arguments, types, lo, hi; /* see struct signature */
    bool is_for_cell;
};

/* A zeroed one is ready. It points into the transcript. */
struct survey {
    struct buffer functions; /* an array of struct marked, by name, with each function once */
    struct buffer strings;
    struct buffer outline; /* for WRAP_AS_UNIT, what the kernels need of the source */
};

/* Fails with diagnostics in `log`. Free the survey either way. */
bool survey_take(struct survey *survey, const struct wrap_input *input, struct buffer *log);
void survey_free(struct survey *survey);

#endif
