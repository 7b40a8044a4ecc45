/* Finds the files that are installed beside the stub. */
#ifndef CLIENT_SHIM_STUB_OWN_PATH_H
#define CLIENT_SHIM_STUB_OWN_PATH_H

#include <limits.h>
#include <stdbool.h>

/* Call before main(). If the stub was loaded by a relative path, resolves that path while the
 * working directory is still the same. */
void own_path_anchor(void);

/* Sets `path` to `name` in the stub's real directory. Fails if the stub's file is gone. */
bool own_path_beside(const char *name, char path[PATH_MAX]);

#endif
