/* Reads and builds PYTHONPATH, through which Python finds warmjit's plug-ins: a sitecustomize
 * module and the cache manager for Triton. */
#ifndef COMMON_PYTHON_PATH_H
#define COMMON_PYTHON_PATH_H

#include "common/buffer.h"

/* Returns whether `entry` is the plug-in directory of any warmjit installation. */
bool python_path_is_plugin_directory(struct span entry);
/* Returns whether the first entry of PYTHONPATH is such a directory. */
bool python_path_starts_with_plugins(void);

/* Writes to `list` a PYTHONPATH that has `plugins` first, where no other sitecustomize can hide
 * warmjit's. The present entries follow, less any other plug-in directory. Fails if memory runs
 * out, or if `plugins` has a colon, for which the variable has no quoting. */
bool python_path_with_plugins(const char *plugins, struct buffer *list);

#endif
