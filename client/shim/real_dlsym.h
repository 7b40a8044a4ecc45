/* Reaches the dlsym() and dlvsym() that the shim's own definitions hide.
 *
 * A sanitizer's runtime calls dlsym() before the runtime is ready, and before most of libc is safe
 * to call. So the stub is never instrumented, and these functions call nothing in libc but the
 * loader. */
#ifndef CLIENT_SHIM_REAL_DLSYM_H
#define CLIENT_SHIM_REAL_DLSYM_H

#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>

/* Before glibc 2.34 these functions are in libdl. A stub that was built with a later glibc does not
 * load libdl, so the functions are all NULL in a program that does not link libdl either. */
#pragma weak dladdr1
#pragma weak dlclose
#pragma weak dlerror
#pragma weak dlopen

typedef void *dlsym_function(void *handle, const char *name);
typedef void *dlvsym_function(void *handle, const char *name, const char *version);

/* Calls glibc's dlsym() with the shim as the caller, so RTLD_NEXT means "after the shim". */
void *real_dlsym(void *handle, const char *name);
/* Likewise calls the function that next_dlsym_function() returns. */
void *next_dlsym(void *handle, const char *name);

/* Returns the dlsym() that comes after the shim's: glibc's, or that of another preloaded library.
 */
dlsym_function *next_dlsym_function(void);
dlvsym_function *real_dlvsym_function(void);

/* Returns the loaded library that holds `address`, or NULL. */
const struct link_map *link_map_at(const void *address);
/* Compares strings without strcmp(), which a sanitizer intercepts. */
bool symbol_names_equal(const char *a, const char *b);

#endif
