/* Identifies a process's scope, which is the pair of a batch job and a file namespace. Only
 * processes with the same scope may share a daemon.
 *
 * A daemon checks headers through the daemon's own mounts, so each file namespace needs a separate
 * daemon. A batch system suspends and kills a daemon along with the job that started the daemon, so
 * each batch job does too. Daemons that use the same cache directory still share the cached
 * entries. */
#ifndef COMMON_SCOPE_H
#define COMMON_SCOPE_H

#include "common/base.h"

/* Two processes with equal file namespaces see the same file at the same path. */
struct file_namespace {
    uint64_t mounts; /* inode of the mount namespace */
    uint64_t root_device;
    uint64_t root_inode;
};

struct file_namespace scope_file_namespace(void);
/* Returns the id of the batch job, or Flux allocation, that this process is part of, or NULL. */
const char *scope_job(void);
/* Returns this process's rank in a parallel program, or NULL. */
const char *scope_rank(void);
/* Returns whether this process, whose namespace is `files`, has different mounts from process 1. So
 * a container with a separate process 1 is not detected. */
bool scope_is_container(const struct file_namespace *files);
/* Returns a hash of `files` and this process's batch job. */
uint64_t scope_id(const struct file_namespace *files);

#endif
