/* A rewriter's notes, warnings and errors about a source, in the format that compilers print and
 * editors parse. */
#ifndef REWRITE_DIAGNOSTIC_H
#define REWRITE_DIAGNOSTIC_H

#include "common/buffer.h"

enum severity { SEVERITY_NOTE, SEVERITY_WARNING, SEVERITY_ERROR };

struct diagnostics {
    struct buffer *log; /* borrowed */
    struct span file;
    unsigned errors; /* how many errors have been reported */
};

/* Appends "file:line: severity: text" and a newline to the log. Line 0 stands for the whole
 * file. */
void diagnose(struct diagnostics *diagnostics, enum severity severity, unsigned line,
              const char *format, ...) __attribute__((format(printf, 4, 5)));

#endif
