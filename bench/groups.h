/* The groups of rows. Each can be run alone: `bench hits scale`. */
#ifndef BENCH_GROUPS_H
#define BENCH_GROUPS_H

enum { SLOW_ROUNDS = 7, QUICK_ROUNDS = 21 };

void bench_hits(void);
void bench_peers(void);
void bench_first_run(void);
void bench_misses(void);
void bench_libraries(void);
void bench_nvcc(void);
void bench_cupy(void);
void bench_load(void);
void bench_scale(void);
void bench_upkeep(void);
void bench_network(void);
void bench_cluster(void);
void bench_warm(void);

/* Returns the directory of a recording of CuPy; or NULL, if that does not run here. */
const char *record_cupy(void);

/* `bench --repeat SOURCE COUNT` calls NVRTC on a CUB kernel so often, in a process of its own, and
 * prints the median time. */
int repeat_directly(const char *source, int count);
/* `bench --ranks COUNT NAME SOURCE OPTION...` prints what time_ranks() gives for that kernel. */
int run_ranks(char **arguments);

#endif
