/* Finds where a source's leading directives could be cut off and precompiled.
 *
 * A cut comes after an #include, or after the #endif of a conditional that holds one. The scan ends
 * at the first thing that is not a blank, a comment, or one of the directives that a precompiled
 * header is known to replay faithfully; and at anything that it is not sure how to read. */
#ifndef SERVER_WARM_PREFIX_H
#define SERVER_WARM_PREFIX_H

#include "server/base/digest.h"

enum { PREFIX_LIMIT = 12 };

struct prefix {
    struct digest key;
    size_t size; /* bytes of source */
};

/* Fills in the prefixes from the shortest, which is always the empty one, to the longest, and
 * returns how many. Each key goes on from `base` with the directives and their line numbers, so
 * what comments say does not count. Where there are too many, it keeps the first ones and
 * the last. */
size_t prefixes_find(struct span source, const struct hasher *base,
                     struct prefix prefixes[PREFIX_LIMIT]);

#endif
