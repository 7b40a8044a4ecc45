/* Keeps compilers that are programs from running the node out of memory together. One can take
 * gigabytes, and a build or a job's ranks may ask for dozens at once.
 *
 * Each is expected to need as much as the largest of the latest. Another starts only if there is
 * room for all to grow to that. If memory runs short all the same, the youngest goes back to the
 * queue. One can always run. */
#ifndef SERVER_JOBS_MEMORY_GATE_H
#define SERVER_JOBS_MEMORY_GATE_H

#include "server/jobs/job.h"

/* `can_spare` says whether that many more bytes may be used. */
void memory_gate_open(bool (*can_spare)(uint64_t size));

/* In these, `running` has the youngest first. */
bool memory_gate_admits(const struct running_jobs *running);
/* The job that is to make way, or NULL. */
struct job *memory_gate_victim(const struct running_jobs *running);
/* Learns from one that has stopped running, for any reason. */
void memory_gate_note(const struct job *job);

#endif
