/* Stops this thread when it first touches a page, and calls a function there. */
#ifndef SERVER_WORKER_SNAPSHOT_GUARD_H
#define SERVER_WORKER_SNAPSHOT_GUARD_H

#include "common/base.h"

/* The page is open again when `touched` is called, which may do all that the code at fault could,
 * and set the next guard. When it returns, that code goes on. */
bool guard_set(char *page, void (*touched)(const char *address));

#endif
