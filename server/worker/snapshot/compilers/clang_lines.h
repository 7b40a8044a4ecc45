/* Hides from Clang the lines that a staged compile has added to the source.
 *
 * A #line directive corrects only the line numbers that Clang prints. Clang also uses physical
 * line numbers, as when it asks whether an `if` and its empty body are on the same line, or
 * quotes several lines. Clang takes the physical numbers from a table of the offsets at which
 * lines start, and builds that table on first use. This module builds the table first, without
 * the added lines, and puts the table where Clang will look. */
#ifndef SERVER_WORKER_SNAPSHOT_COMPILERS_CLANG_LINES_H
#define SERVER_WORKER_SNAPSHOT_COMPILERS_CLANG_LINES_H

#include "common/span.h"

/* The text that is added before the program's first line is on line 0. For line 0, Clang's
 * search may mistake the table's count of lines for an offset. So the count must stay below
 * LINE_LIMIT, and the source must begin with LINE_LIMIT bytes that hold no token. */
enum { LINE_LIMIT = 64 << 10 };

/* Searches the heap for the record in which Clang keeps the table. `source_buffer` is Clang's
 * object that holds the source. Returns false unless exactly one record matches. */
bool lines_find_table(const void *source_buffer);
/* Notes that `added`, a run of whole lines in the source, is not the program's own text. Runs
 * must be noted in the order in which they appear. */
void lines_hide(struct span added);
/* Gives Clang the table for the complete `source`, which ends with a NUL. Returns false if Clang
 * already has a table, or if there are LINE_LIMIT lines or more. */
bool lines_install_table(const char *source);

#endif
