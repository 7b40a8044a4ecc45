/* Explains a compile that failed because of a header's encoding. NVRTC rejects a header with a
 * byte-order mark, and its message is baffling, because no editor shows the mark. */
#ifndef CLIENT_CLI_ENCODING_HINT_H
#define CLIENT_CLI_ENCODING_HINT_H

#include "common/span.h"

/* If the compiler's `log` shows an error that a byte-order mark caused, prints the name of the file
 * and the remedy on standard error. */
void hint_encoding(struct span log);

#endif
