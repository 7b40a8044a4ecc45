/* What hiprtc_tricks.c needs of the back end. */
#ifndef SERVER_WORKER_COMPILERS_HIPRTC_H
#define SERVER_WORKER_COMPILERS_HIPRTC_H

#include "protocol/request.h"

/* What follows "-cuid=" in a compile of this request. For NULL, a placeholder of the same length.
 */
struct span hiprtc_unit_id(const struct request *real);
/* Makes a program that has this name expression, and leaves it at that. */
void hiprtc_begin_program(const char *source, const char *expression);

#endif
