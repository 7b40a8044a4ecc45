/* What the shim does when the program has loaded a library of client/lib/sightings.h. */
#ifndef CLIENT_SHIM_SIGHTED_H
#define CLIENT_SHIM_SIGHTED_H

#include <stddef.h>

/* Notes the library for the summary, and starts the daemon early if the library calls for that.
 * `row` is the index in `sightings`, and `address` lies in the library. */
void sighted_library(size_t row, const void *address);

#endif
