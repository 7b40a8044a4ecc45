/* Finds the conditional regions of the user's files that a preprocessor skipped.
 *
 * The preprocessor's output does not tell, because a branch that was taken may print nothing. So
 * the preprocessor runs a second time, on a generated source called the replay. The replay has the
 * user's conditional directives, with a number in each branch, interleaved in their original order
 * with the #define and #undef lines of the first run. The numbers that come out are the branches
 * that were taken. */
#ifndef REWRITE_REGIONS_H
#define REWRITE_REGIONS_H

#include "common/array.h"
#include "rewrite/linemarks.h"

/* The conditional directives of the user's files. Start with a zeroed struct. The struct points
 * into the transcript and into the files' texts. */
struct regions {
    ARRAY(struct region_file) files;
    ARRAY(struct region_directive) directives;
};

/* Returns the text of a header that the transcript has entered. The text must outlive the
 * regions. */
typedef struct span header_reader(const void *context, struct span path);

/* Appends to `replay` the replay of `source`, whose first run gave `transcript`. `read` is called
 * with the transcript's context. */
void regions_replay(struct regions *regions, struct buffer *replay, struct span source,
                    const struct transcript *transcript, header_reader *read);
/* Given `replayed`, the preprocessor's output for the replay, appends "FILE:LINE-LASTLINE:
 * CONDITION\n" for each branch that was reached but never taken. LINE and LASTLINE are the lines of
 * the directives around the branch. */
void regions_list(struct regions *regions, struct buffer *out, struct span replayed);
void regions_free(struct regions *regions);

/* Appends the options, such as "-DA -DB=2", that would probably enable a region with this
 * CONDITION. Appends nothing if that would mean defining a macro that is reserved for the compiler,
 * or undefining a macro. */
void regions_remedy(struct buffer *out, struct span condition);

#endif
