/* Opens a compiler's shared libraries with dlopen(), and looks up their functions. warmjit links
 * to no compiler, and so builds without any toolkit. */
#ifndef SERVER_WORKER_COMPILERS_LIBRARY_LOADER_H
#define SERVER_WORKER_COMPILERS_LIBRARY_LOADER_H

#include "common/error.h"
#include "common/loaded.h"

/* Loads the companions: the libraries that the caller has loaded along with its compiler. The
 * dynamic loader then gives a companion to any library that asks for that name, whatever a
 * search would have found. */
bool library_open_companions(struct spans paths, struct error *error);
/* Opens the library that dlopen(`name`) would open if the library with the handle `opener` made
 * the call. Returns the handle, or NULL. */
void *library_open_as(void *opener, const char *name);
/* Describes in `library` the library that the dlopen() `handle` refers to. Returns false if
 * `handle` is NULL. */
bool library_of(void *handle, struct loaded *library);

/* An entry in a table of functions to look up. The table ends with a zeroed entry. */
struct symbol {
    const char *name;
    void *slot;    /* the address of the function pointer to fill in */
    bool optional; /* if the function is missing, set the pointer to NULL instead of failing */
};

/* Looks up `symbols` in the library `handle`. `title` and `path` name the compiler and the
 * library in an error. */
bool library_bind(void *handle, const char *title, const char *path, const struct symbol *symbols,
                  struct error *error);
/* Adds the library at `path` to the compiler's identity (libraries.h), opens the library, and
 * looks up `symbols`. Returns the handle, or NULL with `error`. */
void *library_open(const char *title, const char *path, const struct symbol *symbols,
                   struct error *error);

#endif
