/* What every benchmark needs: a place and a cache of its own, programs to run, and samples. */
#ifndef BENCH_HARNESS_H
#define BENCH_HARNESS_H

#include <sys/types.h>

#include "bench/table.h"
#include "common/buffer.h"
#include "common/clock.h"

/* Ends the benchmark: a figure from a run that went wrong is worse than none. */
_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* The text lasts until the benchmark ends. */
char *text(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Makes a temporary directory the working directory. At exit, it goes, and every daemon in it. */
void harness_open(void);
/* Switches to the cache of this name, which is empty the first time. */
void harness_use_cache(const char *name);
void harness_use_new_cache(void);
/* The absolute path of a file in the build directory, such as "bin/warmjit". */
const char *harness_built(const char *path);
/* Likewise in the source tree, which is where the benchmark was started. */
const char *harness_source(const char *path);
void harness_write(const char *path, const char *contents);

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Runs a program from PATH to its end, with one more `variable` if given, and appends what it
 * prints to `output`, if given. Returns how long that took, or -1 if it cannot be run or fails. */
int64_t try_running(const char *const *command, const char *variable, struct buffer *output);
/* The same, where a failure ends the benchmark. */
int64_t time_running(const char *const *command, const char *variable, struct buffer *output);
/* Runs one that times itself, and returns the nanoseconds that it prints. */
int64_t time_reported(const char *const *command, const char *variable);
#define WARMJIT(...) time_running(WORDS(harness_built("bin/warmjit"), __VA_ARGS__), NULL, NULL)
/* The number in the field of this name in what `warmjit COMMAND --json` prints. */
uint64_t harness_number(const char *const *command, const char *field);
/* The bytes in a field of /proc/PID/status, such as "VmRSS:"; or 0. */
uint64_t harness_daemon_memory(const char *field);
void await_success(pid_t child);
/* A virtual machine may give idle memory back to its host, and then takes many times as long to
 * touch it again. A real node does not. */
void claim_idle_memory(void);

/* An array of int64_t. */
void sample_add(struct buffer *samples, int64_t nanoseconds);
/* `fraction` is 0.5 for the median. */
int64_t sample_quantile(struct buffer *samples, double fraction);
/* Also frees the samples. */
int64_t sample_median(struct buffer *samples);

#endif
