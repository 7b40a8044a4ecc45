/* A process's first result lands in memory that has never been touched, and the page faults are
 * half the time of a large hit. Asking for all the pages in a single call saves a third of that
 * cost. */
#ifndef CLIENT_LIB_FIRST_TOUCH_H
#define CLIENT_LIB_FIRST_TOUCH_H

#include <stdbool.h>
#include <stddef.h>

/* The smallest size whose page faults matter. */
enum { FIRST_TOUCH_SIZE = 32 << 10 };

/* Call before writing `size` bytes at `room`. Does nothing for a small size, before Linux 5.14, and
 * after first_touch_end(). */
void first_touch(void *room, size_t size);
/* Notes that the process has its first result. Later results reuse that result's memory. */
void first_touch_end(void);
bool first_touch_has_ended(void);

#endif
