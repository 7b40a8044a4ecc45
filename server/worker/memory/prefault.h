/* Takes a job's page faults before the job arrives.
 *
 * A forked child starts with no page of its own, and with none of the compiler's code mapped. A
 * short compile spends a third of its time on the resulting page faults. So the first job to
 * finish writes down which pages it has needed, in a record that is shared with the supervisor
 * and all its children. From then on, a spare child (server/worker/job_process.h) faults those
 * pages in while waiting for a job. */
#ifndef SERVER_WORKER_MEMORY_PREFAULT_H
#define SERVER_WORKER_MEMORY_PREFAULT_H

#include "common/base.h"

/* Starts a new, empty record, which is shared with every process that is forked from now on. */
void prefault_begin(void);
/* At the end of a job: fills in the record, unless another job has claimed it. Returns whether
 * this job filled the record in. */
bool prefault_record(void);
/* Adds to the size that this job's prefault_record() will give, for memory that a spare makes other
 * processes take. */
void prefault_count_other_memory(uint64_t size);
/* Returns the bytes of private memory that a spare child takes, or 0 until the record is filled
 * in. */
uint64_t prefault_size(void);
/* In a spare child: faults the recorded pages in, and returns early once `fd` is readable. Has
 * no effect before Linux 5.14. */
void prefault_until(int fd);

#endif
