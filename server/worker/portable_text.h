/* Rewrites the paths in a compiler's log and depfile to their portable form. A hit turns the
 * paths back, with the base directories of the request that hits (server/manifest/base_dirs.h).
 *
 * Each function returns the new text, which is never freed. If turning the paths back might not
 * give what the compiler would have written, the function rules portability out (portability.h). */
#ifndef SERVER_WORKER_PORTABLE_TEXT_H
#define SERVER_WORKER_PORTABLE_TEXT_H

#include "server/worker/portability.h"

struct span portable_log(struct portability *portability, struct span log);
struct span portable_depfile(struct portability *portability, struct span depfile);

#endif
