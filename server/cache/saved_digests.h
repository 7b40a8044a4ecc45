/* The digests of files, kept in the database together with each file's stamp, so that a new daemon
 * hashes only the files that have changed. Only path_table.c uses this module. */
#ifndef SERVER_CACHE_SAVED_DIGESTS_H
#define SERVER_CACHE_SAVED_DIGESTS_H

#include "server/manifest/path_state.h"

/* Sets `*state` to the state that was saved for `path`, if there is any. The state is marked as
 * hashed and settled only if the row is sound. Blocks, and belongs in a database task. */
void saved_digests_read(const char *path, struct path_state *state);

/* The rest is for the loop's thread. */

/* Copies the settled state of a file, to be written by the next saved_digests_flush(). */
void saved_digests_add(const char *path, const struct path_state *state);
void saved_digests_flush(void);
/* Discards the states that have not been flushed. */
void saved_digests_close(void);

#endif
