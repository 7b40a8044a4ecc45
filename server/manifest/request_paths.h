/* The places in a request where an absolute path can only be a place to look for files: the
 * compiler's include options, the names of the program and its in-memory headers, and what follows
 * #include or __has_include in their texts. Safe on any thread. */
#ifndef SERVER_MANIFEST_REQUEST_PATHS_H
#define SERVER_MANIFEST_REQUEST_PATHS_H

#include "protocol/request.h"

enum path_site { SITE_DIRECTORY, SITE_FILE, SITE_DIRECTIVE };

/* Appends what is to stand for `path`, which may be `path` itself. */
typedef void path_speller(void *context, struct span path, enum path_site site, struct buffer *out);

/* Has each of those paths respelled, and returns whether any has changed. New text goes in `arena`.
 * A text or a list with no change stays where it was. */
bool request_respell(struct request *request, msgpack_zone *arena, path_speller *respell,
                     void *context);

#endif
