/* Parses a plan, which has one argument list on each line, written as for a shell.
 *
 * A plan may have # comments, '...', "...", backslashes, $NAME, ${NAME} and a leading ~. Braces
 * differ from a shell's: {a,b} and {1..4} multiply out the whole line, and not a single word. */
#ifndef CLIENT_CLI_WARM_PLAN_H
#define CLIENT_CLI_WARM_PLAN_H

#include "common/buffer.h"
#include "common/error.h"

enum { PLAN_LINE_LIMIT = 64 * 1024 };

/* Receives one argument list in `words`, with a NUL after each argument. For a bad line, `words` is
 * empty and `fault` says what is wrong. Both last only for the call. Lines are numbered from 1. */
typedef void plan_visitor(unsigned line, struct span words, const char *fault, void *context);

/* Calls `visit` for each argument list and each bad line in `text`, which source_read() has read.
 */
void plan_read(struct span text, plan_visitor *visit, void *context);

#endif
