/* A forked child starts with no page of its own and none of the compiler's code mapped, and a small
 * compile spends a third of its time faulting them in. A spare child does that while it waits. */
#ifndef SERVER_WORKER_PREFAULT_H
#define SERVER_WORKER_PREFAULT_H

/* In the parent, once it is warm: notes which pages it has touched. */
void prefault_survey(void);
/* In a child: faults those in, until `fd` is readable. Does nothing before Linux 5.14. */
void prefault_until(int fd);

#endif
