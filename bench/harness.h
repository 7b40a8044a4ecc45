/* What every benchmark needs: a cache of its own, samples, and one way to print a ratio. */
#ifndef BENCH_HARNESS_H
#define BENCH_HARNESS_H

#include <warmjit/warmjit.h>

#include "common/buffer.h"
#include "common/clock.h"

enum { OPTION_LIMIT = 8 };

/* Something to compile, through warmjit or directly. */
struct kernel {
    const char *name;
    const char *source;
    const char *options[OPTION_LIMIT]; /* ends with NULL */
};

/* Ends the benchmark: a figure from a run that went wrong is worse than none. */
_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));

void harness_open(void);
/* Runs `warmjit COMMAND`. */
void harness_command(const char *command);

wj_request *request_for(const struct kernel *kernel);
/* Returns how long wj_compile() took. It must have had this outcome; `code`, if given, gets a copy.
 */
int64_t time_request(const wj_request *request, wj_cache outcome, struct buffer *code);
void require_same_code(const struct buffer *direct, const struct buffer *served);

/* An array of int64_t. */
void sample_add(struct buffer *samples, int64_t nanoseconds);
/* `fraction` is 0.5 for the median. */
int64_t sample_quantile(struct buffer *samples, double fraction);

/* Prints how many times faster `measured` is than `baseline`, or within what factor of it it is. */
void row_faster(const char *work, int64_t measured, const char *versus, int64_t baseline);
void row_within(const char *work, int64_t measured, const char *versus, int64_t baseline);

#endif
