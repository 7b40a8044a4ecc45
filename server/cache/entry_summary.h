/* A request in brief, kept with its entry so that `ls` can show it and `explain` can say how a
 * later request differs. A msgpack map; nothing that decides a hit depends on it.
 *
 *     compiler, toolchain (digest), name, source (digest), links, header_names, header_digests,
 *     directory (only where it is in the key), a list for each field that has a label in
 *     protocol/request.h, and those of request_shape.h
 *
 * A link's inputs take the place of in-memory headers.
 *
 * The summary of a request with variables leaves the node in a shared form, which has the field
 * `shared`. Its `environment` has only names, and its `source` is blinded. */
#ifndef SERVER_CACHE_ENTRY_SUMMARY_H
#define SERVER_CACHE_ENTRY_SUMMARY_H

#include "server/cache/key.h"

/* This hashes each in-memory header. */
void entry_summary_encode(const struct keyed_request *keyed, struct buffer *out);

/* These take a parsed summary. The first gives each "NAME=value", or none for the shared form, and
 * fails if the summary is malformed. The last appends the shared form. */
bool entry_summary_get_variables(struct document *summary, struct spans *environment);
bool entry_summary_is_of_view(const struct document *summary);
void entry_summary_share(const struct document *summary, struct buffer *out);
/* Stands for a source's digest in a shared entry. The key is a hash of that digest, the variables
 * and things that the summary shows, so with the digest itself any reader could try guesses at a
 * variable's value against the key. */
struct digest entry_summary_blind(const struct digest *source);

/* Writes two fields for `ls`: the compiler and the options. */
void entry_summary_put_listing(struct writer *writer, struct span summary);

/* Appends each way in which `now` differs from `then`, with "; " between, and returns a measure of
 * the distance between them, which is 0 if they cannot be compared. */
size_t entry_summary_compare(struct span now, struct span then, struct buffer *words);

#endif
