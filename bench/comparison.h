/* One time through warmjit beside the time of its baseline, and how the tables and the chart spell
 * such figures. The strings that these functions return last until the benchmark ends. */
#ifndef BENCH_COMPARISON_H
#define BENCH_COMPARISON_H

#include "common/base.h"

struct comparison {
    const char *work;   /* what was measured */
    const char *versus; /* what the baseline is */
    int64_t measured;   /* warmjit's time, in nanoseconds */
    int64_t baseline;
};

/* Returns how many times as fast as the baseline warmjit was. A slowdown is below 1. */
double comparison_speedup(const struct comparison *comparison);

/* For example, "41.7 ms". */
const char *spell_time(int64_t nanoseconds);
/* For example, "1.24x" or "1,481x". */
const char *spell_ratio(double ratio);
/* For example, "6.8x faster"; or "3.2x slower" for a speedup of 0.31. */
const char *spell_speedup(double speedup);

#endif
