/* Gets the files that a compiler program writes into a result. There are two ways:
 *
 *   - If the request has `output_paths`, its options name the outputs, and the tracer redirects
 *     those paths into the job's directory.
 *   - Otherwise this module adds options that send the outputs into the job's directory.
 *
 * A step that fails may leave, remove or half write an output that was there before. To learn
 * which, the job puts a placeholder at every path that the program could write. The functions run
 * in a job, and free nothing. */
#ifndef SERVER_WORKER_COMPILERS_PROGRAM_OUTPUTS_H
#define SERVER_WORKER_COMPILERS_PROGRAM_OUTPUTS_H

#include "protocol/program.h"
#include "protocol/request.h"

/* Creates the directory of the outputs, with the placeholders. Fails with errno. */
bool program_outputs_prepare(const struct program *program, const struct request *request);
/* Returns the options that must come before the request's own. */
struct spans program_outputs_options(const struct program *program, const struct request *request);
/* Reads the outputs and the depfile into `result`, which has the program's status. Withholds the
 * result if writing those files would not have the effect that the program had. Fails with errno.
 */
bool program_outputs_collect(const struct program *program, const struct request *request,
                             struct result *result);

#endif
