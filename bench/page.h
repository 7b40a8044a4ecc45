/* The table and the chart of docs/reference/performance.md. The page shows the few rows that a user
 * would ask about, in a user's words and without the goals. The code that measures such a row
 * passes the result to page_set(), and `bench page` then calls page_write(). */
#ifndef BENCH_PAGE_H
#define BENCH_PAGE_H

#include "bench/comparison.h"

/* In the order of the page. */
enum page_row {
    PAGE_CUB_HIT,
    PAGE_HIT_AFTER_RESTART,
    PAGE_NVCC_HIT,
    PAGE_CUPY_LATER_RUN,
    PAGE_CUB_SECOND,
    PAGE_CUB_LATER,
    PAGE_CUB_LATER_BESIDE_PCH,
    PAGE_NEW_HIP,
    PAGE_NEW_CUPY,
    PAGE_NEW_SAXPY,
    PAGE_CUPY_FIRST_RUN,
    PAGE_CUB_FIRST,
    PAGE_SAXPY_FIRST,
    PAGE_RANKS,
    PAGE_ROW_COUNT,
};

/* Takes the two times of `result` for this row of the page. */
void page_set(enum page_row row, struct comparison result);
/* Rewrites the page's table and its chart in the source tree. If any row has not been measured,
 * ends the benchmark and writes nothing. */
void page_write(void);

#endif
