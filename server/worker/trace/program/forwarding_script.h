/* Decides whether a script that a compiler starts can be traced. An interpreter copies the whole
 * environment, so getenv() does not show which variables a script uses, and a script can ask for
 * the time or the host's name. The exception is a shell script that only forwards to GCC or Clang,
 * whose text shows all that it depends on:
 *
 *     #!/bin/sh
 *     set -e
 *     export CPATH="$SITE/include"
 *     exec /opt/gcc/bin/g++ -DMODE=${MODE:-1} "$@"
 *
 * Each line must be empty, a comment, or like one of those. Like all code in a job, this module
 * frees no memory. */
#ifndef SERVER_WORKER_TRACE_PROGRAM_FORWARDING_SCRIPT_H
#define SERVER_WORKER_TRACE_PROGRAM_FORWARDING_SCRIPT_H

#include "common/array.h"
#include "common/span.h"

/* What a forwarding script depends on, besides its own text and what the compiler reads. */
struct forwarding_script {
    struct span interpreter; /* the program that the first line names */
    bool is_for_bash;        /* bash first runs the file that BASH_ENV names */
    ARRAY(struct span) variables;
};

/* Returns whether `text` is a forwarding script. If so, fills in `script`. */
bool forwarding_script_read(struct span text, struct forwarding_script *script);

#endif
