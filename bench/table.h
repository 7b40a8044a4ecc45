/* The benchmark's results. Each row compares warmjit with a baseline, and is printed at once as a
 * line of a Markdown table. The timed rows are also kept, so that a chart can be drawn from them.
 *
 * A row's `work` says what was measured, and `versus` says what the baseline is. Its `goal` is a
 * ratio, or 0 if the row has no goal. A row that misses its goal is marked. */
#ifndef BENCH_TABLE_H
#define BENCH_TABLE_H

#include "bench/comparison.h"

/* Adds a timed row whose goal is to be at least `goal` times as fast as the baseline. Times are in
 * nanoseconds. Returns the row. */
struct comparison row_faster(const char *work, int64_t measured, const char *versus,
                             int64_t baseline, double goal);
/* Adds a timed row whose goal is to take at most `goal` times as long as the baseline. */
struct comparison row_within(const char *work, int64_t measured, const char *versus,
                             int64_t baseline, double goal);
/* Adds a row that compares two amounts of `unit`, or of bytes if `unit` is NULL. The goal is to
 * use at most `goal` times the baseline's amount. */
void row_amount(const char *work, uint64_t measured, const char *versus, uint64_t baseline,
                const char *unit, double goal);
/* Adds a row that could not be measured on this machine. */
void row_skipped(const char *work, const char *reason);

/* Draws every timed row so far as an SVG file. */
void table_write_chart(const char *path);

#endif
