/* The summary of a request, which is kept with the entry so that `ls` can show the request and
 * `explain` can say how a later request differs. Nothing that decides a hit depends on a summary. A
 * summary is a msgpack map with the fields
 *
 *     compiler, toolchain (digest), name, source (digest), links, header_names, header_digests,
 *     directory (only if part of the key), a list for each field that has a label in
 *     protocol/request.h, and the fields of request_shape.h
 *
 * A summary from release 0.1 or 0.2 lacks the remaining fields:
 *
 *     failed      the compile reported an error
 *     spared_ns   the time that a snapshot spared the compile
 *     symbols     hashes of the compiled kernels' symbols; see protocol/kernel_names.h
 *     opaque      the source is a key that the caller's compiler has made of all its inputs
 *
 * A link's inputs take the place of in-memory headers.
 *
 * If the request has environment variables, the summary leaves the node in a shared form, which has
 * the field `shared`. In that form, `environment` has only names, and `source` is blinded. */
#ifndef SERVER_CACHE_ENTRY_SUMMARY_H
#define SERVER_CACHE_ENTRY_SUMMARY_H

#include "protocol/kernel_names.h"
#include "server/cache/key.h"

/* What a summary says of the compile that answered the request. */
struct compile_facts {
    bool failed;
    int64_t spared_time;
    struct kernel_names kernels;
};

/* Appends the summary of `keyed` to `out`. This hashes each in-memory header, and so may be slow.
 */
void entry_summary_encode(const struct keyed_request *keyed, const struct compile_facts *facts,
                          struct buffer *out);

/* Lists are compared in quadratic time, so only this many items of each take part. */
enum { SUMMARY_LIST_LIMIT = 512 };

/* These return a field of a parsed summary, which is empty if missing or malformed. */
struct span entry_summary_text(const struct document *summary, const char *field);
struct spans entry_summary_list(struct document *summary, const char *field);
/* Whether the summary is in the shared form. */
bool entry_summary_is_shared(const struct document *summary);

/* Sets `environment` to the request's variables as "NAME=value", or to an empty list for the shared
 * form. Fails if the summary is malformed. */
bool entry_summary_get_variables(struct document *summary, struct spans *environment);
/* Whether the request asked for a source view (wj_view) instead of code. */
bool entry_summary_is_of_view(const struct document *summary);
/* Appends the shared form of `summary` to `out`. */
void entry_summary_share(const struct document *summary, struct buffer *out);
/* Returns the value that stands for a source's digest in a shared entry. The key is a hash of that
 * digest, the variables and things that the summary shows. So with the real digest, any reader
 * could test guesses at a variable's value against the key. */
struct digest entry_summary_blind(const struct digest *source);

/* Returns the part of the entry's `compile_time` that a snapshot spared, given the entry's encoded
 * `summary`. */
int64_t entry_summary_spared_time(struct span summary, int64_t compile_time);
/* Writes the fields compiler, options, compile_ns, spared_ns and failed, for `ls`. Returns false,
 * and leaves out `failed`, if the summary does not say whether the compile failed. */
bool entry_summary_put_listing(struct writer *writer, struct span summary, int64_t compile_time);

/* Appends to `words` each way in which the encoded summary `now` differs from `then`, with "; "
 * between. Returns a measure of the distance between the summaries, which is 0 if they are alike or
 * cannot be compared. See entry_summary_compare.c. */
size_t entry_summary_compare(struct span now, struct span then, struct buffer *words);

#endif
