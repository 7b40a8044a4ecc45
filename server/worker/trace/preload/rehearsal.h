/* The tracer's part in a rehearsal (protocol/program_rehearsal.h). */
#ifndef SERVER_WORKER_TRACE_PRELOAD_REHEARSAL_H
#define SERVER_WORKER_TRACE_PRELOAD_REHEARSAL_H

#include <stdbool.h>

bool rehearsal_is_on(void);
/* In a rehearsal, reports this process's command. If the process is a driver that is to compile or
 * to preprocess, then ends the process. */
void rehearsal_report_command(char **argv);

#endif
