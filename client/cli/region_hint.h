/* Explains an "identifier is undefined" error. In a run-time compile, the usual cause is a macro
 * that the host's build defines and the kernel's options lack, so that the declaration lies in a
 * conditional region that the preprocessor skipped. */
#ifndef CLIENT_CLI_REGION_HINT_H
#define CLIENT_CLI_REGION_HINT_H

#include <warmjit/warmjit.h>

/* Returns the first name that the log of a failed compile calls undefined, or NULL. The caller
 * frees the name. */
char *hint_undefined_name(const wj_result *result);
/* Prints the regions of `request` that were skipped, and any -D options that would declare `name`.
 * Prints nothing if the source cannot be preprocessed. Changes `request`, which may only be freed
 * afterwards. `timeout` is in milliseconds, and applies to each run of the preprocessor. */
void hint_skipped_regions(wj_request *request, const char *name, int timeout);

#endif
