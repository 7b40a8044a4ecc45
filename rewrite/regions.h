/* Finds the conditional regions of the user's files that a preprocessor left out.
 *
 * Its output cannot say, since a branch that was taken may print nothing. So it is asked a second
 * time, about a *replay*: the user's conditionals, with a number in each branch, set among the
 * #define and #undef lines of the first run in their order. The numbers that come out are the
 * branches that were taken. */
#ifndef REWRITE_REGIONS_H
#define REWRITE_REGIONS_H

#include "rewrite/linemarks.h"

/* A zeroed one is ready. It points into the transcript and the files' texts. */
struct regions {
    struct buffer files;
    struct buffer directives;
};

/* The text of a header that the transcript has entered. It must outlast the regions. */
typedef struct span header_reader(const void *context, struct span path);

/* Appends the replay of `source`. `read` gets the transcript's context. */
void regions_replay(struct regions *regions, struct buffer *replay, struct span source,
                    const struct transcript *transcript, header_reader *read);
/* Given the replay's transcript, appends "FILE:LINE-LASTLINE: CONDITION\n" for each branch that was
 * reached and never taken. The lines are those of the directives around it. */
void regions_list(struct regions *regions, struct buffer *out, struct span replayed);
void regions_free(struct regions *regions);

/* Appends the options, such as "-DA -DB=2", that look as if they would bring in a region with this
 * CONDITION. Appends nothing where that takes a macro of the compiler's, or one fewer. */
void regions_remedy(struct buffer *out, struct span condition);

#endif
