/* The inside of wj_result: one allocation, copied from a frame or made from an error. */
#ifndef CLIENT_LIB_RESULT_H
#define CLIENT_LIB_RESULT_H

#include <warmjit/warmjit.h>

#include "protocol/compiler.h"
#include "protocol/result.h"

/* None of these returns NULL. `warning` may be NULL. */
wj_result *result_of_answer(const struct result *result, enum outcome outcome, int64_t compile_time,
                            const char *warning);
wj_result *result_of_failure(wj_status status, const char *message, const char *warning);
wj_result *result_of_error(const struct error *error, const char *warning);
wj_result *result_of_no_memory(void);
/* The daemon's word that the caller is to compile. It is a miss, with no answer. */
wj_result *result_of_claim(void);

/* What the compiler said, or NULL if it said nothing. */
const struct result *result_answer(const wj_result *result);
int64_t result_compile_time(const wj_result *result);
/* The CPU time that its caller did not have to spend. */
int64_t result_spared_time(const wj_result *result);
void result_note_recompiled(wj_result *result);

/* Adds to a failure to load a compiler what to do about it. */
void result_advise(const struct compiler *compiler, struct error *error);

#endif
