/* The group `rewrite`: checks that the time of hipify and wrap is linear in the size of the source.
 */
#ifndef BENCH_REWRITE_H
#define BENCH_REWRITE_H

void bench_rewrite(void);

#endif
