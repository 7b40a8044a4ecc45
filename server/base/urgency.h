/* Lets the threads that serve hits get a core promptly when every core is busy.
 *
 * A thread that wakes may have to wait until a running thread has used up its time slice, which
 * takes as long as dozens of hits. Since Linux 6.12, a thread that has asked for a shorter slice
 * runs first instead. The thread gets no greater share of the processor, and needs no privilege. */
#ifndef SERVER_BASE_URGENCY_H
#define SERVER_BASE_URGENCY_H

/* Asks for the shortest slice for the calling thread, but not for the threads and processes that
 * the thread starts. Changes nothing on an older kernel, or unless the priority is the default. */
void urgency_claim(void);

#endif
