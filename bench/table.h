/* The results: a Markdown table, printed as its rows come, and a chart of the same. */
#ifndef BENCH_TABLE_H
#define BENCH_TABLE_H

#include "common/base.h"

/* Each row has a `goal` for its ratio, or 0; one that misses it is marked. Times
 * are nanoseconds. */
void row_faster(const char *work, int64_t measured, const char *versus, int64_t baseline,
                double goal);
void row_within(const char *work, int64_t measured, const char *versus, int64_t baseline,
                double goal);
/* The same for two amounts, of bytes or else of `unit`. These are not charted. */
void row_amount(const char *work, uint64_t measured, const char *versus, uint64_t baseline,
                const char *unit, double goal);
void row_skipped(const char *work, const char *reason);

void table_write_chart(const char *path);

#endif
