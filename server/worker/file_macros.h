/* Decides whether a compile may have expanded __FILE__, or something similar, in a file whose
 * path is not fixed (`moves` in struct compiled_text).
 *
 * No compiler reports this, so the module reads all the texts with every branch of every #if
 * taken. A macro whose body names __FILE__ counts as __FILE__, and so does a macro that names
 * such a macro. Any such name that ## could build counts as used (server/manifest/pasted_names.h).
 * The answer errs towards "may have".
 *
 * There are two kinds of use. A report only hands the path to an assertion or to printf()
 * (reporters.h). Any other use may compute something from the path. This runs in a job, and frees
 * nothing. */
#ifndef SERVER_WORKER_FILE_MACROS_H
#define SERVER_WORKER_FILE_MACROS_H

#include "common/array.h"
#include "server/worker/compiled_texts.h"

/* A text that has reports, and a description of the first, such as "/a/b.h uses assert". */
struct path_report {
    const struct compiled_text *text;
    char *description;
};

struct path_uses {
    char *computing; /* a description of the first use that is not a report, or NULL */
    ARRAY(struct path_report) reports; /* complete only if `computing` is NULL */
};

/* Does in advance the part of a survey that depends only on the headers on disk among `texts`. The
 * next survey that has all such headers, with the same `moves`, goes on from there and comes to the
 * same verdict. May be called again with more headers. */
void file_macros_prepare(const struct compiled_texts *texts);

struct path_uses file_macros_survey(const struct compiler *compiler,
                                    const struct compiled_texts *texts);
/* Returns a description of a use of either kind, or NULL if there is no use. */
char *file_macros_find_use(const struct compiler *compiler, const struct compiled_texts *texts);

#endif
