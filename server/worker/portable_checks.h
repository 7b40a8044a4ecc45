/* Looks for ways in which a base directory's real path may have got into the compiled code. Each
 * function rules portability out (portability.h) if it finds such a way. */
#ifndef SERVER_WORKER_PORTABLE_CHECKS_H
#define SERVER_WORKER_PORTABLE_CHECKS_H

#include "protocol/result.h"
#include "server/manifest/manifest.h"
#include "server/worker/portability.h"

/* Searches the outputs and the messages of `result`, other than the log and the depfile, for the
 * base directories' paths. */
void portable_check_outputs(struct portability *portability, const struct result *result);
/* Searches the files of `result` for the names that nvcc derives from a hash of the source's
 * path. */
void portable_check_private_names(struct portability *portability, const struct result *result);
/* Searches the source texts for the base directories' paths, and for uses of __FILE__ that
 * may have affected `result`. `portable_request` is the request with portable paths, and `real` is
 * the manifest with real paths. This check may read every header again, so it is skipped if
 * portability is ruled out already. */
void portable_check_texts(struct portability *portability, const struct request *portable_request,
                          const struct manifest *real, const struct result *result);

#endif
