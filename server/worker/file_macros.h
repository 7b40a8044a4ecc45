/* Decides whether a compile may have expanded __FILE__, or something similar, in a file whose
 * path is not fixed (`moves` in struct compiled_text).
 *
 * No compiler reports this, so the module reads all the texts with every branch of every #if
 * taken. A macro whose body names __FILE__ counts as __FILE__, and so does a macro that names
 * such a macro. The answer errs towards "may have". The exception is a macro's name that is
 * built with ##, which is noticed only for __FILE__ itself. This runs in a job, and frees
 * nothing. */
#ifndef SERVER_WORKER_FILE_MACROS_H
#define SERVER_WORKER_FILE_MACROS_H

#include "server/worker/compiled_texts.h"

/* Returns a description of the first such use, such as "/a/b.h uses assert", or NULL if there is
 * no use. */
char *file_macros_find_use(const struct compiler *compiler, const struct compiled_texts *texts);

#endif
