/* The known faults that release 0.1 had, and 0.2 did not.
 *
 * Some of these faults show only in the text of an entry's headers (source_signs.h), or in what the
 * compiler's libraries import (library_imports.h). The files are read on the pool, and the findings
 * are kept for the daemon's life, since many entries share one manifest and one compiler. */
#ifndef SERVER_CACHE_OLD_RELEASES_FIRST_RELEASE_H
#define SERVER_CACHE_OLD_RELEASES_FIRST_RELEASE_H

#include "server/cache/checked_manifest.h"

/* Sets `*fault` to what release 0.1 may have done to the entry whose manifest is `checked`, in
 * words that follow "which"; or to NULL if the entry is sound. Returns false, and parks `waiter`,
 * if files must be read first. */
bool first_release_fault(struct checked_manifest *checked, const struct requester *requester,
                         struct waiter *waiter, const char **fault);

#endif
