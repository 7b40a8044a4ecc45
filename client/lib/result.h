/* Creates the public wj_result, from a compiler's answer or from an error, and gives the rest of
 * the client access to the contents. A wj_result owns all its data, and so depends on no frame or
 * request. */
#ifndef CLIENT_LIB_RESULT_H
#define CLIENT_LIB_RESULT_H

#include <warmjit/warmjit.h>

#include "protocol/compiler.h"
#include "protocol/result.h"

/* The constructors copy every argument, and never return NULL: if memory runs out, each returns
 * result_of_no_memory(). Free any result with wj_result_free(). `warning` may be NULL. */
wj_result *result_of_answer(const struct result *result, enum outcome outcome, int64_t compile_time,
                            const char *warning);
/* Like result_of_answer(), for a `result` that lies in `frame`. Where possible, takes over the
 * buffer to hold the outputs, and leaves `frame` empty. */
wj_result *result_taking_frame(const struct result *result, enum outcome outcome,
                               int64_t compile_time, const char *warning, struct buffer *frame);
wj_result *result_of_failure(wj_status status, const char *message, const char *warning);
wj_result *result_of_error(const struct error *error, const char *warning);
wj_result *result_of_no_memory(void);
/* The result for a "claimed" frame, by which the daemon tells a client such as Triton to run the
 * compile and upload the files. The result is a successful miss with no answer. */
wj_result *result_of_claim(void);

/* Returns the compiler's answer, or NULL if no compiler answered. */
const struct result *result_answer(const wj_result *result);
/* Returns the CPU time of a plain compile of the request. */
int64_t result_compile_time(const wj_result *result);
/* Returns the CPU time that the compile took, whenever the compile ran. For a compile that resumed
 * from a snapshot, that is less than result_compile_time(). */
int64_t result_time_taken(const wj_result *result);
/* Notes that the caller compiled a hit again, so that the hit saved no time. */
void result_note_recompiled(wj_result *result);

/* Appends the remedy to `error`, which is a failure to find or load the library of `compiler`. */
void result_advise(const struct compiler *compiler, struct error *error);

#endif
