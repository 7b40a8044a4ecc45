/* `warmjit run --summary`; see client/lib/tally.h. */
#ifndef CLIENT_CLI_SUMMARY_H
#define CLIENT_CLI_SUMMARY_H

#include <limits.h>

#include "common/error.h"

struct tally {
    char path[PATH_MAX];
    int file;
    int alarm;
};

/* Makes the file, and names it to the processes that are started from now on. */
bool summary_begin(struct tally *tally, struct error *error);
/* Removes it, and adds up its lines on standard error. */
void summary_end(struct tally *tally);

#endif
