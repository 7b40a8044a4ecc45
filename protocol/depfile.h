/* Lays out a depfile's rule. GCC and Clang fill each line, so where the lines break depends on the
 * length of the target and of each path. A result has one path on each line instead. The client
 * puts in the caller's target and paths, and then fills the lines as the compiler would. */
#ifndef PROTOCOL_DEPFILE_H
#define PROTOCOL_DEPFILE_H

#include "common/buffer.h"

enum depfile_layout { DEPFILE_PATH_PER_LINE, DEPFILE_LIKE_GCC, DEPFILE_LIKE_CLANG };

/* Appends `depfile` to `out`, with the first rule in `layout`. That rule must have one target. */
void depfile_lay_out(struct span depfile, enum depfile_layout layout, struct buffer *out);

#endif
