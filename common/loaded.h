/* Inspects the shared libraries that are loaded in this process: names, dependencies and imported
 * symbols. Everything is read from the dynamic loader's tables in memory, and nothing from
 * files. */
#ifndef COMMON_LOADED_H
#define COMMON_LOADED_H

#include <link.h>

#include "common/span.h"

/* A loaded library. The pointers lead into the library's memory, and are valid only while the
 * library stays loaded. */
struct loaded {
    const char *path; /* as given to the loader; empty for the main program */
    uintptr_t base;
    const ElfW(Phdr) * segments;
    size_t segment_count;
    const ElfW(Dyn) * dynamic; /* in a mapping of the file; unique to this library */
};

/* Calls `visit` for each library, in load order, and stops when `visit` returns true. Returns
 * whether `visit` did so. No other thread can unload a library during the call.
 *
 * `visit` may call the functions in this header. In a process with several threads, `visit` must
 * not call anything in dlfcn.h, whose functions take the loader's locks in the opposite order. */
bool loaded_visit(bool (*visit)(const struct loaded *library, void *context), void *context);
/* Finds the library whose memory contains `address`. Returns false if there is none. */
bool loaded_at(const void *address, struct loaded *library);
/* Finds the library that the loader would use for a dependency called `name`. Returns false if
 * there is none. */
bool loaded_named(const char *name, struct loaded *library);

/* How many times this process has loaded any library, and how many times unloaded any. */
struct loaded_counts {
    uint64_t loads;
    uint64_t unloads;
};

struct loaded_counts loaded_counts(void);

/* Returns whether `library` is the dynamic loader or another part of glibc. */
bool loaded_is_libc(const struct loaded *library);

/* Iterators over the libraries that `library` needs, and over the symbols that `library` imports.
 * Start with `*place` at 0. Each call returns the next name, or NULL at the end. */
const char *loaded_next_needed(const struct loaded *library, size_t *place);
const char *loaded_next_import(const struct loaded *library, size_t *place);

/* Calls `visit` for each word of `library` in which the loader puts the address of the import
 * `name`. The word may be in read-only memory. */
void loaded_visit_slots(const struct loaded *library, const char *name,
                        void (*visit)(const struct loaded *library, void **slot));

/* The symbol version that an import asks for, such as GLIBC_2.34, and the library that is to supply
 * that version. */
struct import_version {
    const char *name;
    const char *library;
};

/* Returns the version of the import that loaded_next_import() has just returned. Both strings are
 * empty for an import with no version. */
struct import_version loaded_import_version(const struct loaded *library, size_t place);

#endif
