/* The names that nvcc makes up, and whether a result with such names can be reused.
 *
 * nvcc names what is private to a source after a module id. The id holds a hash of the source's
 * path, and then the first external definition. For a source with no such definition, the id holds
 * the process id instead, so that two objects from that source can be linked together.
 *
 * The functions below read the intermediate files that nvcc has left in the job's directory. The
 * functions run in a job, and free nothing. */
#ifndef SERVER_WORKER_COMPILERS_NVCC_NAMES_H
#define SERVER_WORKER_COMPILERS_NVCC_NAMES_H

#include "protocol/request.h"

/* Forgets the intermediate files of an earlier compile. */
void nvcc_names_begin(void);
/* Whether a compile that is still running has already shown that the result will be withheld. */
bool nvcc_names_will_clash(const struct request *request);
/* Withholds `result` if a linker needs new names from each compile, or if the compiled code could
 * see the stand-in for a scratch directory. */
void nvcc_names_check_result(const struct request *request, struct result *result);
/* The hooks of the same names in program_paths.h. */
bool nvcc_names_code_may_use(const struct result *result, const char *text);
unsigned nvcc_names_find_hidden_spellings(const struct request *request,
                                          const struct result *result);

#endif
