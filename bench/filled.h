/* Large caches, without the compiles that it would take to earn them. */
#ifndef BENCH_FILLED_H
#define BENCH_FILLED_H

#include "bench/kernels.h"

/* Writes a bundle of `count` entries, which are those of the bundle `real` filed under other keys;
 * and, if `with_real`, once each under their own. */
void filled_bundle_write(const char *real, const char *path, size_t count, bool with_real);

#endif
