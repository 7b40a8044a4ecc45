/* Keeps the values of environment variables out of stored manifests, which may be shared.
 *
 * A compiler that searches LD_LIBRARY_PATH or CPATH tries paths that contain those values. So in a
 * stored manifest, each path that a variable lists, and each single name within a variable, is
 * replaced by
 *
 *     reference = NUL "variable " INDEX " " OFFSET " " SIZE NUL
 *
 * The decimal numbers pick bytes out of the request's INDEXth "NAME=value". The variables are part
 * of the key, so every request that finds the entry can put the same bytes back. An entry's id has
 * the digest of this concealed form. Safe on any thread. */
#ifndef SERVER_CACHE_CONCEALED_H
#define SERVER_CACHE_CONCEALED_H

#include "common/buffer.h"

/* Appends the encoded `manifest` to `out`, with references in place of values from `environment`.
 */
void manifest_conceal(struct span manifest, struct spans environment, struct buffer *out);
bool manifest_is_concealed(struct span manifest);
/* The reverse of manifest_conceal(). Fails if a reference names bytes that `environment` lacks. */
bool manifest_reveal(struct span manifest, struct spans environment, struct buffer *out);

#endif
