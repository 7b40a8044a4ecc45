/* Collects the marked functions of a transcript, and checks that each launch names a marked
 * function. wrap.c writes its output from the resulting survey. */
#ifndef REWRITE_WRAP_SURVEY_H
#define REWRITE_WRAP_SURVEY_H

#include "common/array.h"
#include "rewrite/wrap/input.h"

/* A marked function. Each text, from `openers` to `types`, is an offset into the survey's
 * `strings`. */
struct marked {
    struct span name;
    struct place place;
    size_t order;                                /* the position among the transcript's marks */
    size_t openers;                              /* "namespace a { namespace b { " */
    size_t closers;                              /* " } }" */
    size_t qualifier;                            /* "a::b::" */
    size_t parameters, arguments, types, lo, hi; /* see struct signature */
    bool is_for_cell;
};

/* Start with a zeroed struct. The survey points into the transcript. */
struct survey {
    ARRAY(struct marked) functions; /* sorted by name, without repeats */
    struct buffer strings;
    struct buffer outline; /* for WRAP_AS_UNIT, what the kernels need of the source */
};

/* Fills in `survey` from `input`. Fails with diagnostics in `log`. The caller calls survey_free()
 * either way. */
bool survey_take(struct survey *survey, const struct wrap_input *input, struct buffer *log);
void survey_free(struct survey *survey);

#endif
