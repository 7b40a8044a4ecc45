/* Which processes may share a daemon.
 *
 * A daemon checks headers as it sees them itself, and a batch system suspends and kills it with the
 * job that started it. So each batch job has its own, and so has each file namespace. Those that
 * have one cache directory share its entries. */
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
/* The id of the batch job that this process is part of, or NULL. */
const char *scope_job(void);
/* Its rank in a parallel program, likewise. */
const char *scope_rank(void);
/* Whether this file namespace has mounts of its own. A container with its own process 1 cannot
 * tell. */
bool scope_is_container(const struct file_namespace *files);
/* A hash of the file namespace and the job. */
uint64_t scope_id(const struct file_namespace *files);

#endif
