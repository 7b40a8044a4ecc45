/* Hides from Clang the lines that a staged compile has added to the source.
 *
 * A #line directive corrects only the "presumed" number of a line. Clang also uses physical
 * numbers, as when it asks whether an `if` and its empty body are on one line, or quotes several
 * lines. It takes those from a table of the offsets at which lines start, which it builds when it
 * first needs one. This builds that table for it, without the added lines. */
#ifndef SERVER_WORKER_SNAPSHOT_COMPILERS_CLANG_LINES_H
#define SERVER_WORKER_SNAPSHOT_COMPILERS_CLANG_LINES_H

#include "common/span.h"

/* What is added before the first line is on line 0, for which Clang's search may take the table's
 * count for an offset. So the source must begin with this many bytes that hold no token. */
enum { LINE_LIMIT = 64 << 10 };

/* Looks in the heap for the place of the table, given Clang's object that holds the source. */
bool lines_find_table(const void *source_buffer);
/* Notes whole lines that are not the program's. They follow all that were noted before. */
void lines_hide(struct span added);
/* Gives Clang the table for the complete `source`, which ends with a NUL. Fails if Clang already
 * has a table, or if there are LINE_LIMIT lines or more. */
bool lines_install_table(const char *source);

#endif
