/* The groups of rows. Each function measures its rows and adds them to the table. A group can be
 * run by itself, as in `bench hits scale`. */
#ifndef BENCH_GROUPS_H
#define BENCH_GROUPS_H

#include <stdbool.h>

/* How often a slow measurement, and a quick measurement, is repeated. */
enum { SLOW_ROUNDS = 7, QUICK_ROUNDS = 21 };

void bench_generators(void);
void bench_hits(void);
void bench_peers(void);
void bench_first_run(void);
void bench_first_python(void);
void bench_python_api(void);
void bench_misses(void);
void bench_libraries(void);
void bench_nvcc(void);
void bench_nvcc_new(void);
void bench_nvcc_frameworks(void);
void bench_programs(void);
void bench_cupy(void);
void bench_load(void);
void bench_scale(void);
void bench_upkeep(void);
void bench_network(void);
void bench_cluster(void);
void bench_object_store(void);
void bench_warm(void);
void bench_memory(void);
void bench_ahead(void);

/* The parts of three groups that the performance page shows. The page also has all of
 * bench_cupy(). */
void bench_first_run_for_page(void);
void bench_misses_for_page(void);
void bench_nvcc_for_page(void);

/* Returns the Python that has CuPy. */
const char *python(void);
/* Prepares the environment and the directory for CuPy. Returns whether CuPy runs here. */
bool cupy_runs(void);
/* Runs the CuPy program and records its requests. Returns the recording's directory, or NULL if
 * CuPy does not run on this machine. */
const char *record_cupy(void);

/* The body of `bench --repeat SOURCE COUNT`, which compiles a CUB kernel COUNT times through
 * NVRTC's own calls and prints the median time. Returns the exit status. */
int repeat_directly(const char *source, int count);
/* The body of `bench --ranks COUNT NAME SOURCE OPTION...`, which prints what time_ranks() measures
 * for that kernel. Returns the exit status. */
int run_ranks(char **arguments);
/* The body of `bench --time-in DIRECTORY COMMAND...`, which runs the command in that directory and
 * prints the time. Returns the exit status. */
int time_command_in(const char *directory, char **command);

#endif
