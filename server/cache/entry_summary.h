/* A request in brief, kept with its entry so that `ls` can show it and `explain` can say how a
 * later request differs. A msgpack map; nothing that decides a hit depends on it.
 *
 *     compiler, toolchain (digest), name, source (digest), header_names, header_digests, links,
 *     tools, options, name_expressions, environment, directory (only where it is in the key)
 *
 * A link's inputs take the place of in-memory headers. */
#ifndef SERVER_CACHE_ENTRY_SUMMARY_H
#define SERVER_CACHE_ENTRY_SUMMARY_H

#include "server/cache/key.h"

enum { RECIPE_SUMMARY_FIELDS = 2 };

/* `compiler` is its name and version, for people. This hashes each in-memory header. */
void entry_summary_encode(const struct request *request, const struct request_digests *digests,
                          const struct digest *toolchain, const char *compiler, struct buffer *out);

/* Writes RECIPE_SUMMARY_FIELDS pairs: the compiler and the options. */
void entry_summary_put_listing(struct writer *writer, struct span summary);

/* Appends each way in which `now` differs from `then`, with "; " between, and returns a measure of
 * the distance between them, which is 0 if they cannot be compared. */
size_t entry_summary_compare(struct span now, struct span then, struct buffer *words);

#endif
