/* A forked child starts with no page of its own and none of the compiler's code mapped, and a short
 * compile spends a third of its time faulting them in. So one job records the pages that it has
 * needed, and from then on a spare child faults those in while it waits. */
#ifndef SERVER_WORKER_MEMORY_PREFAULT_H
#define SERVER_WORKER_MEMORY_PREFAULT_H

#include "common/base.h"

/* Starts an empty record, which is shared with all that is forked from now on. */
void prefault_begin(void);
/* At the end of a job: fills in the record, unless another has. Says whether this one did. */
bool prefault_record(void);
/* How much memory of its own a spare child takes; 0 until the record is filled in. */
uint64_t prefault_size(void);
/* In a spare child: works through the record until `fd` is readable. It needs Linux 5.14. */
void prefault_until(int fd);

#endif
