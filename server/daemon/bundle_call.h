/* What an export and an import have in common: a call that names a bundle, keeps the daemon awake
 * while the work lasts, and ends with a reply or an error. */
#ifndef SERVER_DAEMON_BUNDLE_CALL_H
#define SERVER_DAEMON_BUNDLE_CALL_H

#include "server/cache/keyring.h"
#include "server/daemon/connection.h"

struct bundle_call {
    struct call call;
    struct keyring keys;
    char *path; /* of the bundle */
    bool failed;
    struct error error; /* why, if `failed` */
};

/* Begins the call, in a zeroed struct. Sets `failed` if the frame has no absolute path. */
void bundle_call_begin(struct bundle_call *call, struct connection *connection,
                       const struct packet *packet);
/* Whether the work should go on. A client that has gone, at a Ctrl-C perhaps, no longer wants the
 * work, and so that counts as a failure. */
bool bundle_call_is_wanted(struct bundle_call *call);
/* Sends `reply`, or the error if the call has failed. Frees `reply` and the path. */
void bundle_call_end(struct bundle_call *call, struct writer *reply);

#endif
