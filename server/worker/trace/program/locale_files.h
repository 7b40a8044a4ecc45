/* Traces the files from which libc translates a program's messages and chooses quotation marks.
 * libc opens these files internally, where no hook sees the call, so this module lists the
 * likely paths. The files matter only to a compile that prints something. Like all code in a
 * job, this module frees no memory. */
#ifndef SERVER_WORKER_TRACE_PROGRAM_LOCALE_FILES_H
#define SERVER_WORKER_TRACE_PROGRAM_LOCALE_FILES_H

#include "common/span.h"

/* Adds to the trace the files of each locale that `environment`, a list of "NAME=value", names. */
void locale_files_trace(struct spans environment);

#endif
