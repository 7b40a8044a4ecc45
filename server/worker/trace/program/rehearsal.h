/* The worker's side of a rehearsal (protocol/program_rehearsal.h): runs a wrapper under the tracer,
 * and checks that the wrapper does nothing but work out a command, run it, and pass on its status.
 * Like all code in a job, this module frees no memory. */
#ifndef SERVER_WORKER_TRACE_PROGRAM_REHEARSAL_H
#define SERVER_WORKER_TRACE_PROGRAM_REHEARSAL_H

/* Answers a single "rehearse" frame on WORKER_CONTROL_FD. Returns the worker's exit status. */
int rehearsal_serve(void);

#endif
