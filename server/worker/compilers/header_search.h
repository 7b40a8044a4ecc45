/* Judges from the texts of a program's compile whether a header may have spelled out a path. A
 * trace shows which paths the preprocessor has tried, but not who asked for them: the command line,
 * whose spellings differ between callers, or a text, whose spellings do not.
 *
 * The source and the headers are read again, apart from the standard library's and the toolkit's.
 * A text that cannot be read, or in which a macro gives the path, may have spelled out any path.
 * This runs in a job. */
#ifndef SERVER_WORKER_COMPILERS_HEADER_SEARCH_H
#define SERVER_WORKER_COMPILERS_HEADER_SEARCH_H

#include "protocol/request.h"
#include "server/manifest/manifest.h"

/* Whether a __has_include may have tested for a path that holds `part`. */
bool headers_may_test_for(const struct request *request, const struct manifest *manifest,
                          const char *part);
/* Whether an #include or a __has_include may have named a path that holds `part`. */
bool headers_may_name(const struct request *request, const struct manifest *manifest,
                      const char *part);

#endif
