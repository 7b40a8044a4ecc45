/* The files from which libc translates a program's messages and chooses their quotation marks. libc
 * opens them by itself, where no hook sees it. They matter only to a compile that prints something.
 * It runs in a job, and frees nothing. */
#ifndef SERVER_WORKER_TRACE_PROGRAM_LOCALE_FILES_H
#define SERVER_WORKER_TRACE_PROGRAM_LOCALE_FILES_H

#include "common/span.h"

/* Adds to the trace the files for the locales that `environment`, a list of "NAME=value", names. */
void locale_files_trace(struct spans environment);

#endif
