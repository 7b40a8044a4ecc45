/* The files of the compiler that this worker has loaded, which are the toolchain's identity. */
#ifndef SERVER_WORKER_LIBRARIES_H
#define SERVER_WORKER_LIBRARIES_H

#include "common/buffer.h"
#include "common/error.h"

/* Records what is at `path` now, be it nothing. */
void libraries_note(const char *path);
/* Notes each loaded library whose base name holds one of `words`, which end with NULL. Returns a
 * handle to the first that holds the first word, or NULL. */
void *libraries_note_loaded(const char *const *words);
/* Whether every noted path still names the very file that it did. */
bool libraries_unchanged(struct error *error);
/* Hashes them and appends a stamped manifest. `earlier` is one from another worker, or empty. */
void libraries_describe(struct span earlier, struct buffer *out);

/* One entry of a table of functions to look up. */
struct symbol {
    const char *name;
    void *slot; /* the address of a function pointer */
    bool optional;
};

/* Fills in `symbols`, which end with a zeroed one. `path` is for the message. */
bool library_bind(void *handle, const char *title, const char *path, const struct symbol *symbols,
                  struct error *error);
/* Notes, opens and binds a library. */
void *library_open(const char *title, const char *path, const struct symbol *symbols,
                   struct error *error);

#endif
