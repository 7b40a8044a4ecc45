/* Telling requests apart on the client, for recordings and reports. A collision could cost a
 * compile, but give no wrong answer. */
#ifndef CLIENT_LIB_IDENTITY_H
#define CLIENT_LIB_IDENTITY_H

#include "protocol/request.h"

/* FNV-1a, 128 bits wide, in hex. */
struct identity {
    char text[33];
};

struct identity identity_of_text(struct span text);
/* Leaves out what differs from rank to rank and yet makes no other kernel. */
struct identity identity_of_request(const struct request *request);
/* Also leaves out the compiler's files and variables, and where the request was made. */
struct identity identity_of_kernel(const struct request *request);

#endif
