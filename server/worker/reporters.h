/* Reporters are the C library's functions that only print a string that they are handed: printf(),
 * fprintf(), and the functions behind assert(). A compiler that keeps a call of a reporter keeps
 * the string, and a compiler that drops the call has no other use for the string. So a __FILE__
 * that is only handed to a reporter either shows in the output or has no effect (reported_paths.h).
 *
 * A program's own macro or function with a reporter's name gives no such promise, so this module
 * also tells the ordinary mentions of those names from all the others. */
#ifndef SERVER_WORKER_REPORTERS_H
#define SERVER_WORKER_REPORTERS_H

#include "server/worker/token_walk.h"

/* Returns whether `name` is spelled as a reporter. */
bool is_reporter(const struct token *name);
/* Returns whether the walk's token is a path that is only handed to a reporter. The token must be
 * a whole argument, and not the format. A function's name, which can hold a path too, counts only
 * after a __FILE__ in the same call, as in assert(). */
bool is_reported_path(const struct token_walk *walk);
/* Returns whether the walk's token, a reporter's name, may be the program's own definition of that
 * name. A call is not, and neither is a plain prototype. */
bool may_define_reporter(const struct token_walk *walk);

#endif
