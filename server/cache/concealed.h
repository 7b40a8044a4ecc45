/* Keeps the values of variables out of stored manifests.
 *
 * A compiler that searches LD_LIBRARY_PATH or CPATH puts those values into the paths that it tries.
 * So in a stored manifest, each path that a variable lists, and each single name that a variable
 * has, is replaced by
 *
 *     reference = NUL "variable " INDEX " " OFFSET " " SIZE NUL
 *
 * which names bytes of the request's INDEXth "NAME=value", in decimal. The variables are in the
 * key, so every request that finds the entry can put the same bytes back. An entry's id is the
 * digest of this concealed form. Safe on any thread. */
#ifndef SERVER_CACHE_CONCEALED_H
#define SERVER_CACHE_CONCEALED_H

#include "common/buffer.h"

/* Appends the encoded `manifest` to `out` with references, or as it is if it needs none. */
void manifest_conceal(struct span manifest, struct spans environment, struct buffer *out);
bool manifest_is_concealed(struct span manifest);
/* The reverse. Fails if a reference names bytes that `environment` lacks. */
bool manifest_reveal(struct span manifest, struct spans environment, struct buffer *out);

#endif
