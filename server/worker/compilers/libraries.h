/* The files of the compiler that this worker has loaded, which are the toolchain's identity. */
#ifndef SERVER_WORKER_COMPILERS_LIBRARIES_H
#define SERVER_WORKER_COMPILERS_LIBRARIES_H

#include "common/buffer.h"
#include "common/error.h"
#include "common/loaded.h"

/* Records what is at `path` now, be it nothing. */
void libraries_note(const char *path);
void libraries_note_loaded(const struct loaded *library);
/* Notes those among `roots`, and among all that they need, whose base name holds one of `words`,
 * which end with NULL. */
void libraries_note_needed(const struct loaded *roots, size_t count, const char *const *words);
/* Notes each place where the loader has looked in vain for a noted library, since a new file there
 * would be loaded instead. The first library and the `companions` were opened by their paths. */
void libraries_note_searches(struct spans companions);
/* Whether every noted path still names the very file that it did. */
bool libraries_unchanged(struct error *error);
/* Hashes them and appends a stamped manifest. `earlier` is one from another worker, or empty. */
void libraries_describe(struct span earlier, struct buffer *out);
/* Whether any of them imports a file function that release 0.1 did not hook. */
bool libraries_escaped_first_hooks(void);

/* Loads the files that the caller has loaded with its compiler. The loader then gives these to
 * whoever asks for their names, whatever a search would have found. */
bool libraries_load_companions(struct spans paths, struct error *error);
/* Opens what a dlopen() of `name` would if the library `opener` made it; or returns NULL. */
void *library_open_as(void *opener, const char *name);
/* Fails for a NULL handle. */
bool library_of(void *handle, struct loaded *library);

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
