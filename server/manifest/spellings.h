/* The paths that the key of a compiler program's request may leave out: how the caller spells the
 * toolkit, and where the source is. Most results are the same for every such spelling.
 *
 * The compiler runs with the caller's own spellings, so no compile is wasted. The worker then finds
 * which spellings the result depends on (server/worker/compilers/program_paths.h), and pins the
 * manifest to those. The entry serves every request that agrees on the pinned spellings. */
#ifndef SERVER_MANIFEST_SPELLINGS_H
#define SERVER_MANIFEST_SPELLINGS_H

#include "common/span.h"

struct request;

/* Stored in manifests: never renumber. */
enum spelling {
    SPELLING_COMMAND,
    SPELLING_SOURCE_DIRECTORY, /* as given, with a final slash; empty for a bare file name */
    SPELLING_SOURCE_FILE,
    SPELLING_REAL_SOURCE,
    SPELLING_COUNT,
};

/* Sets of spellings. */
enum {
    PIN_COMMAND = 1 << SPELLING_COMMAND,
    PIN_SOURCE_DIRECTORY = 1 << SPELLING_SOURCE_DIRECTORY,
    PIN_SOURCE_FILE = 1 << SPELLING_SOURCE_FILE,
    PIN_SOURCE_NAME = PIN_SOURCE_DIRECTORY | PIN_SOURCE_FILE,
    PIN_SOURCE = PIN_SOURCE_NAME | 1 << SPELLING_REAL_SOURCE,
    PIN_ALL = PIN_COMMAND | PIN_SOURCE,
};

/* Returns the set of spellings that the key of `request` leaves out. */
unsigned spellings_outside_key(const struct request *request);
struct span spelling_of(const struct request *request, enum spelling spelling);
/* Returns a noun for messages. */
const char *spelling_title(enum spelling spelling);

#endif
