/* Reads a plan: one argument list on each line, written as a shell would take it.
 *
 * It has # comments, '...', "...", backslashes, $NAME, ${NAME} and a leading ~. Unlike a shell's,
 * its {a,b} and {1..4} multiply out the whole line, not one word. */
#ifndef CLIENT_CLI_WARM_PLAN_H
#define CLIENT_CLI_WARM_PLAN_H

#include "common/buffer.h"
#include "common/error.h"

enum { PLAN_LINE_LIMIT = 64 * 1024 };

/* Gets an argument list, as words that each end with a NUL; or, for a bad line, a `fault`. */
typedef void plan_visitor(unsigned line, struct span words, const char *fault, void *context);

void plan_read(struct span text, plan_visitor *visit, void *context);

#endif
