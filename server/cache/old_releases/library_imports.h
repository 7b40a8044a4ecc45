/* Release 0.1 hooked fewer of libc's file functions than later releases do. A compiler that calls
 * one of the others could read a file that is missing from the entry's manifest. This module reads
 * a library's dynamic symbols to see whether the library imports such a function. */
#ifndef SERVER_CACHE_OLD_RELEASES_LIBRARY_IMPORTS_H
#define SERVER_CACHE_OLD_RELEASES_LIBRARY_IMPORTS_H

#include "server/manifest/manifest.h"

/* Whether the library imports a file function that release 0.1 did not hook. Also true if the
 * library's symbols cannot be read, or the file is no longer the one that `library` describes.
 * Blocks, and belongs on a pool thread. */
bool library_may_escape_first_hooks(const struct dependency *library);

#endif
