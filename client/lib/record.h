/* Recordings. One is a directory with a file for each distinct request, so that any number of ranks
 * and nodes can add to it without a lock, and a job that is killed leaves whole files or none.
 *
 *     ID.wjr        "warmjit request 1\n", the FNV-1a of a frame (8 bytes, big-endian), the frame
 *     ID.failed     empty; the request did not compile when it was last made
 *     headers/ID    the text of an in-memory header
 *
 * Each ID is from identity.h. The frame is the protocol's, less the fields that protocol/request.h
 * says to omit. A request with in-memory headers has a 2 for the 1, and their IDs for their texts.
 */
#ifndef CLIENT_LIB_RECORD_H
#define CLIENT_LIB_RECORD_H

#include "client/lib/identity.h"

#define RECORD_SUFFIX ".wjr"

/* Does nothing without WARMJIT_RECORD, and then returns an empty name. A failure is printed once,
 * and holds up no compile. */
struct identity record_request(const struct request *request);
void record_verdict(const struct identity *name, bool failed);

bool record_had_failed(const char *path);
/* Reads the contents of the file at `path`, which `request` then points into. Free the frame's
 * document if it succeeds. */
bool record_parse(struct span bytes, const char *path, struct frame *frame, struct request *request,
                  struct error *error);

#endif
