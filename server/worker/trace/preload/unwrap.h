/* Starts the driver in place of one of MPI's or Cray's wrappers, as UNWRAP_VARIABLE says
 * (protocol/program_rehearsal.h). */
#ifndef SERVER_WORKER_TRACE_PRELOAD_UNWRAP_H
#define SERVER_WORKER_TRACE_PRELOAD_UNWRAP_H

/* If this process, which was started as `program`, is the wrapper, replaces it with the driver. */
void unwrap_if_wrapper(const char *program, char **argv);

#endif
