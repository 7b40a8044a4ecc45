/* What every group of the benchmark needs: a temporary directory, caches in that directory, ways to
 * run and time programs, and statistics over samples. All times are in nanoseconds. */
#ifndef BENCH_HARNESS_H
#define BENCH_HARNESS_H

#include <sys/types.h>

#include "bench/table.h"
#include "common/array.h"
#include "common/buffer.h"
#include "common/clock.h"

/* Ends the benchmark: a figure from a run that went wrong is worse than none. */
_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Formats a string, which lasts until the benchmark ends. */
char *text(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Creates a temporary directory and changes to that directory. At exit, the daemons of all its
 * caches are stopped and the directory is removed. */
void harness_open(void);
/* Switches to the cache of this name, which is empty the first time. */
void harness_use_cache(const char *name);
/* Switches to a cache that has never been used. */
void harness_use_new_cache(void);
/* Returns the absolute path of a file in the build directory, such as "bin/warmjit". */
const char *harness_built(const char *path);
/* Returns the absolute path of a file in the source tree, which is where the benchmark was started.
 */
const char *harness_source(const char *path);
void harness_write(const char *path, const char *contents);

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Runs a program from PATH and waits for its exit. `variable` is one more NAME=VALUE for its
 * environment, or NULL. The program's standard output is appended to `output`, unless that is NULL.
 * Returns the elapsed time, or -1 if the program cannot be started or fails. */
int64_t try_running(const char *const *command, const char *variable, struct buffer *output);
/* Like try_running(), but a failure ends the benchmark. */
int64_t time_running(const char *const *command, const char *variable, struct buffer *output);
/* Runs a program that times itself, and returns the number that the program prints. */
int64_t time_reported(const char *const *command, const char *variable);
#define WARMJIT(...) time_running(WORDS(harness_built("bin/warmjit"), __VA_ARGS__), NULL, NULL)
/* Runs `warmjit COMMAND --json`, and returns the number in the top-level `field`. */
uint64_t harness_number(const char *const *command, const char *field);
/* Returns a field of the daemon's /proc/PID/status, such as "VmRSS:", in bytes; or 0 if the kernel
 * does not report that field. */
uint64_t harness_daemon_memory(const char *field);
void await_success(pid_t child);
/* Touches 2 GiB of memory, before a measurement. A virtual machine may give idle memory back to its
 * host, and is then slow to get that memory again. A real node has no such delay. */
void claim_idle_memory(void);

struct samples ARRAY_OF(int64_t);

void sample_add(struct samples *samples, int64_t nanoseconds);
/* Sorts the samples and returns a quantile: `fraction` is 0.99 for the p99. */
int64_t sample_quantile(struct samples *samples, double fraction);
/* Returns the median, and frees the samples. */
int64_t sample_median(struct samples *samples);

#endif
