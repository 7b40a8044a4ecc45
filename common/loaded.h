/* The libraries that are loaded in this process, read from the dynamic loader's own tables. */
#ifndef COMMON_LOADED_H
#define COMMON_LOADED_H

#include <link.h>

#include "common/span.h"

/* It points into the library, and so lasts only while that stays loaded. */
struct loaded {
    const char *path; /* as it was opened; empty for the program itself */
    uintptr_t base;
    const ElfW(Phdr) * segments;
    size_t segment_count;
    const ElfW(Dyn) * dynamic; /* it lies in a mapping of the file, and tells libraries apart */
};

/* Calls `visit` for each in the order of loading, until that returns true, and says whether it did.
 * Meanwhile no other thread can unload one. `visit` may call the functions below; but where
 * there are other threads, none of dlfcn.h, which take the loader's locks in the other order. */
bool loaded_visit(bool (*visit)(const struct loaded *library, void *context), void *context);
/* Finds the one that holds `address`. */
bool loaded_at(const void *address, struct loaded *library);
/* Finds the one that the loader gives to whoever needs `name`. */
bool loaded_named(const char *name, struct loaded *library);

/* How often a library has been loaded, and how often unloaded. */
struct loaded_counts {
    uint64_t loads;
    uint64_t unloads;
};

struct loaded_counts loaded_counts(void);

/* Whether it is the loader, or one of the libraries that make up glibc. */
bool loaded_is_libc(const struct loaded *library);

/* These return each in turn, and then NULL. `place` starts at 0. */
const char *loaded_next_needed(const struct loaded *library, size_t *place);
const char *loaded_next_import(const struct loaded *library, size_t *place);

/* The symbol version that an import asks for, such as GLIBC_2.34, and of which library. */
struct import_version {
    const char *name;
    const char *library;
};

/* For the import that loaded_next_import() has just returned. Both are empty if it has none. */
struct import_version loaded_import_version(const struct loaded *library, size_t place);

#endif
