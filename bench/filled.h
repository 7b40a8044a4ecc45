/* Makes bundles from which a large cache can be imported, without compiling that many kernels. */
#ifndef BENCH_FILLED_H
#define BENCH_FILLED_H

#include "bench/kernels.h"

/* Writes a bundle of `count` entries to `path`. The entries are copies of those in the bundle
 * `real`, under made-up keys. If `with_real` is set, the first copy of each keeps its real key. */
void filled_bundle_write(const char *real, const char *path, size_t count, bool with_real);

#endif
