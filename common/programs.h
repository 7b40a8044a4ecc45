/* Where warmjit's own programs and shim are installed. */
#ifndef COMMON_PROGRAMS_H
#define COMMON_PROGRAMS_H

#include <limits.h>

#include "common/error.h"

/* libwarmjit starts warmjitd with one of these, each of which implies --detach. The second makes a
 * daemon for one client, whose socket is its descriptor 3. That one writes nothing, and hands back
 * whatever is in no bundle. */
#define DAEMON_SPAWNED "--spawned"
#define DAEMON_BUNDLES_ONLY "--bundles-only"

/* Finds `warmjitd` or `warmjit-worker`: in WARMJIT_BINDIR, beside this code, on PATH, or under the
 * prefix that the build was configured with. */
bool programs_find(const char *name, char path[PATH_MAX], struct error *error);

/* The prefix that warmjit is installed in: the directory above that of its programs. */
bool programs_prefix(char path[PATH_MAX]);

/* What is installed among the libraries that go with this program. */
#define SHIM_LIBRARY "libwarmjit-shim.so"
#define TRACER_LIBRARY "warmjit/tracer.so"
#define PYTHON_PLUGINS "warmjit/python"
bool programs_library(const char *name, char path[PATH_MAX], struct error *error);

/* What selects the cache manager that is among those plug-ins. */
#define TRITON_VARIABLE "TRITON_CACHE_MANAGER"
#define TRITON_MANAGER "warmjit_triton:CacheManager"
/* What turns CuPy's disk cache off. Another of the plug-ins extends that to its nvcc back end. */
#define CUPY_VARIABLE "CUPY_CACHE_IN_MEMORY"

#endif
