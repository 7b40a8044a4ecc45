/* Finds warmjit's own installed programs, libraries and Python plug-ins, and names the arguments
 * and variables that go with each. */
#ifndef COMMON_PROGRAMS_H
#define COMMON_PROGRAMS_H

#include <limits.h>

#include "common/error.h"

/* The arguments with which libwarmjit starts warmjitd. All imply --detach. DAEMON_BUNDLES_ONLY
 * makes a daemon for a single client, connected on descriptor 3. That daemon writes no files, and
 * tells the client to compile whatever is in no bundle.
 *
 * DAEMON_EARLY is for a client that has yet to compile, and does not wait for the daemon. That
 * client too is connected on descriptor 3, and passes the starter lock as standard input. The
 * daemon exits with its last client, unless some client has sent more than a "prepare" frame. */
#define DAEMON_SPAWNED "--spawned"
#define DAEMON_EARLY "--early"
#define DAEMON_BUNDLES_ONLY "--bundles-only"

/* Sets `path` to the real path of the program `name`, which is `warmjitd` or `warmjit-worker`.
 * Looks only in WARMJIT_BINDIR if that is set. Otherwise looks near the library or executable that
 * holds this code, then on PATH, then under the prefix that the build was configured with. */
bool programs_find(const char *name, char path[PATH_MAX], struct error *error);

/* Sets `path` to warmjit's installation prefix, which is the parent of warmjitd's directory. */
bool programs_prefix(char path[PATH_MAX]);

/* programs_library() sets `path` to the real path of `name` in the library directory that belongs
 * to the running executable. The macros are the names to ask for. */
#define SHIM_LIBRARY "libwarmjit-shim.so"
#define TRACER_LIBRARY "warmjit/tracer.so"
#define PYTHON_PLUGINS "warmjit/python"
bool programs_library(const char *name, char path[PATH_MAX], struct error *error);

/* The half of the shim that SHIM_LIBRARY loads from its own directory. */
#define SHIM_CORE_LIBRARY "libwarmjit-core.so"

/* The Python plug-ins act only where this variable is 1. `warmjit run` and `warmjit env` set the
 * variable, and so does the modulefile. */
#define PLUGINS_VARIABLE "_WARMJIT_PLUGINS"

#endif
