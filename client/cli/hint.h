/* The causes of a failed compile that its log does not make plain. */
#ifndef CLIENT_CLI_HINT_H
#define CLIENT_CLI_HINT_H

#include <warmjit/warmjit.h>

#include "common/span.h"

/* Names a header that NVRTC has rejected for its byte order mark, which no editor shows. */
void hint_encoding(struct span log);

/* The usual reason for "identifier is undefined" in a run-time compile: the host's build defines a
 * macro that the kernel's options lack, and the declaration lies in a region that was skipped.
 *
 * The first name that a failed compile calls undefined, for the caller to free; or NULL. */
char *hint_undefined_name(const wj_result *result);
/* Prints the skipped regions, and the -D options that bring in `name`, if any are found. It says
 * nothing if it cannot tell. The request is left fit only to be freed. */
void hint_skipped_regions(wj_request *request, const char *name, int timeout);

#endif
