/* Finds the macros and pragmas in a text that make a compile's result depend on more than the
 * contents of files. The search is for plain substrings, so a mention in a comment counts too. */
#ifndef SERVER_WORKER_TRACE_MENTIONS_H
#define SERVER_WORKER_TRACE_MENTIONS_H

#include "protocol/request.h"

enum mention {
    MENTIONS_TIME = 1 << 0,      /* __DATE__, __TIME__, __TIMESTAMP__ or a dependency pragma */
    MENTIONS_BASE_FILE = 1 << 1, /* __BASE_FILE__ */
};

/* Returns the `enum mention` bits of `text`. */
unsigned text_mentions(struct span text);
/* Returns the bits of all the texts in `request`. */
unsigned request_mentions(const struct request *request);

#endif
