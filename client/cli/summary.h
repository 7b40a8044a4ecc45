/* `warmjit run --summary`, which adds up the request logs of the processes that the command has
 * started. client/lib/summary_directory.h explains how the command finds those logs. */
#ifndef CLIENT_CLI_SUMMARY_H
#define CLIENT_CLI_SUMMARY_H

#include <limits.h>

#include "common/error.h"

struct run_summary {
    char directory[PATH_MAX];
    int lock;  /* the open directory, which stays locked while this run lasts */
    int alarm; /* the socket on which a process says that its log is missing */
};

/* Creates the summary's directory, and sets the variable that passes the path to child processes.
 * After a success, call summary_remove(). */
bool summary_begin(struct run_summary *summary, struct error *error);
/* Prints the totals of the logs on standard error. */
void summary_print(const struct run_summary *summary);
/* Removes the summary's directory. The logs in a report's directory stay. */
void summary_remove(struct run_summary *summary);

#endif
