/* Whether a compile may have expanded __FILE__ in a file that moves.
 *
 * No compiler tells, so this reads all the texts with every branch taken. A macro whose body names
 * __FILE__, or such a macro, counts as one itself. It errs towards "may", but does not follow a
 * macro's name that is pasted together, other than __FILE__ itself. It runs in a job, and frees
 * nothing. */
#ifndef SERVER_WORKER_FILE_MACROS_H
#define SERVER_WORKER_FILE_MACROS_H

#include "server/worker/compiled_texts.h"

/* Returns the first such use in words, such as "/a/b.h uses assert"; or NULL. */
char *file_macros_find_use(const struct compiler *compiler, const struct compiled_texts *texts);

#endif
