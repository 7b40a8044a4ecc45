/* Rewrites the absolute paths in a request that serve only to find files. Such paths are in the
 * compiler's include options, in the names of the program and its in-memory headers, and after
 * #include or __has_include in their texts. Safe on any thread. */
#ifndef SERVER_MANIFEST_REQUEST_PATHS_H
#define SERVER_MANIFEST_REQUEST_PATHS_H

#include "protocol/request.h"

/* Where a path stands: in an option that names a directory, in an option or a name that names a
 * file, or in a directive. */
enum path_site { SITE_DIRECTORY, SITE_FILE, SITE_DIRECTIVE };

/* Appends to `out` the replacement for `path`, which may be the same text. */
typedef void path_speller(void *context, struct span path, enum path_site site, struct buffer *out);

/* Passes each such path of `request` through `respell`, and returns whether any path has changed.
 * New text is allocated in `arena`. A text or a list with no change keeps its address. */
bool request_respell(struct request *request, msgpack_zone *arena, path_speller *respell,
                     void *context);

#endif
