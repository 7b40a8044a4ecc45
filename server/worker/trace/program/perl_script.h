/* Finds what a Perl script depends on that the tracer cannot see. Perl copies the whole
 * environment, so getenv() does not show which variables a script uses, and Perl can ask for the
 * time or the user without a hooked call. A script passes only if it names each variable outright,
 * as in $ENV{'HIP_PATH'}, has none of those functions, and uses only the modules that hipcc does.
 *
 * The script is searched and not parsed, so a word in a string fails it too. Like all code in a
 * job, this module frees no memory. */
#ifndef SERVER_WORKER_TRACE_PROGRAM_PERL_SCRIPT_H
#define SERVER_WORKER_TRACE_PROGRAM_PERL_SCRIPT_H

#include "server/worker/trace/program/event_reader.h"

/* The only module that a script may use and that is not Perl's own. It must pass the same check. */
#define PERL_HIP_MODULE "hipvars"

/* Notes in `reader` the variables of the script at `path`. Fails if the script does not pass. */
bool perl_script_trace(struct event_reader *reader, const char *path);

#endif
