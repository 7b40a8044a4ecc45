/* Writes and reads recordings, which WARMJIT_RECORD makes and `warmjit warm` replays. A recording
 * is a directory with a file for each distinct request. So any number of ranks and nodes can add
 * requests without a lock, and a killed job leaves no partial file.
 *
 *     ID.wjr        "warmjit request 1\n", the FNV-1a of a frame (8 bytes, big-endian), the frame
 *     ID.failed     empty; exists if the request failed to compile the last time
 *     headers/ID    the text of an in-memory header
 *
 * Each ID is an identity from identity.h. The frame is as in the protocol, without the fields that
 * protocol/request.h marks OMITS. A request with in-memory headers starts with "warmjit request
 * 2\n", and has each header's ID in place of the text. */
#ifndef CLIENT_LIB_RECORD_H
#define CLIENT_LIB_RECORD_H

#include "client/lib/identity.h"

#define RECORD_SUFFIX ".wjr"

/* Adds `request` to the recording, and returns the request's ID. Without WARMJIT_RECORD, does
 * nothing and returns an empty ID. A failure does not affect the compile; the first failure is
 * printed. */
struct identity record_request(const struct request *request);
/* Creates or removes the ID.failed file of a request. Does nothing if `name` is empty. */
void record_verdict(const struct identity *name, bool failed);

/* Returns whether the request in the .wjr file `path` has an ID.failed file. */
bool record_had_failed(const char *path);
/* Parses `bytes`, the contents of the .wjr file `path`, and loads the request's headers. `request`
 * then points into `bytes` and into the frame's document, which the caller frees after a
 * success. */
bool record_parse(struct span bytes, const char *path, struct frame *frame, struct request *request,
                  struct error *error);

#endif
