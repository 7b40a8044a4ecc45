/* Where histories are kept, for the daemon and for `warmjit clear`. server/history/directory.h
 * describes the files. */
#ifndef COMMON_HISTORIES_H
#define COMMON_HISTORIES_H

#include <stdbool.h>

/* In the cache directory, and in a shared directory that is private. */
#define HISTORY_DIRECTORY "warmjit-history"

/* Removes the histories below `parent`. Returns false, with errno, if any remain. */
bool histories_remove(const char *parent);

#endif
