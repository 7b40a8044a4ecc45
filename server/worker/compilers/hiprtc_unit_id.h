/* The compilation unit id (Clang's -cuid) of a hiprtc compile. Clang puts the id into the names
 * of a unit's private symbols. The id is a digest of the request, so that equal requests give
 * equal bytes. Different requests must get different ids, because two units with the same id do
 * not link. */
#ifndef SERVER_WORKER_COMPILERS_HIPRTC_UNIT_ID_H
#define SERVER_WORKER_COMPILERS_HIPRTC_UNIT_ID_H

#include "protocol/request.h"
#include "server/worker/compilers/placeholder.h"

/* The id of a stand-in request, which is as long as a real id. */
#define PLACEHOLDER_UNIT_ID PLACEHOLDER "unit00000000"

/* Returns the id for `request`, which is never freed. The id does not change when the request's
 * base directories move. */
struct span hiprtc_unit_id(const struct request *request);

#endif
