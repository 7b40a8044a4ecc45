/* Stops the thread when it first touches a page, and runs a callback at that moment.
 *
 * The page is made inaccessible, so the first access raises SIGSEGV. The handler makes the page
 * accessible again and runs the callback. When the handler returns, the processor repeats the
 * access, which now sees whatever the callback has written into the page.
 *
 * The callback is not limited to async-signal-safe functions. The fault is synchronous, and
 * comes from the compiler reading its source, so the callback may do whatever that code could
 * have done. */
#ifndef SERVER_WORKER_MEMORY_GUARD_H
#define SERVER_WORKER_MEMORY_GUARD_H

#include "common/base.h"

/* Guards the page that starts at `page`, and arranges to call `touched` with the address of the
 * first access. Only a single page can be guarded at a time, but `touched` may set the next
 * guard. Returns false if the handler or the protection cannot be set. */
bool guard_set(char *page, void (*touched)(const char *address));

#endif
