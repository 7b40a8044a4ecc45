/* Tells whether a compile has looked at a file that the caller's command would write, as through
 * `.incbin`, `-l` or an include. The worker finds the old file there, and the real program a new
 * file or none. A result is shared between commands with different outputs, so only the client can
 * tell.
 *
 * The last of a result's probes is therefore READS_PROBE, followed by a tag for the file name of
 * each path that the compile has tried. Tags may collide, which only costs a compile. */
#ifndef PROTOCOL_PROGRAM_READS_H
#define PROTOCOL_PROGRAM_READS_H

#include <stdio.h>

#include "common/hash.h"
#include "common/paths.h"

#define READS_PROBE "/warmjit-tried"

struct read_tag {
    char text[sizeof "/01234567"];
};

static inline struct read_tag read_tag_of(struct span path)
{
    struct read_tag tag;
    snprintf(tag.text, sizeof tag.text, "/%08x", (unsigned)hash_bytes(HASH_SEED, path_base(path)));
    return tag;
}

/* Whether the compile with these `probes` may have tried a path with the file name of `path`. */
static inline bool reads_include(struct spans probes, const char *path)
{
    if (!probes.count)
        return false;
    struct span tags = probes.items[probes.count - 1];
    return span_starts(tags, span_of(READS_PROBE)) &&
           span_contains(tags, read_tag_of(span_of(path)).text);
}

#endif
