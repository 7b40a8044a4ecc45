/* Draws comparisons as an SVG bar chart. Each bar starts at the line where warmjit and the baseline
 * are equally fast, and runs right for a speedup or left for a slowdown. The scale is logarithmic,
 * and the chart grows to fit every row and every bar. */
#ifndef BENCH_CHART_H
#define BENCH_CHART_H

#include "bench/comparison.h"

void chart_write(const char *path, const struct comparison *rows, size_t count);

#endif
