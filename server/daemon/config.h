/* The daemon's settings, read once from the environment of whoever started it. */
#ifndef SERVER_DAEMON_CONFIG_H
#define SERVER_DAEMON_CONFIG_H

#include "common/places.h"
#include "server/share/remote.h"

enum { PASSED_FD = 3 };

#define DEFAULT_MAX_SIZE (UINT64_C(5) << 30)

struct config {
    struct places places;
    char worker[PATH_MAX];
    uint64_t max_size;
    uint64_t snapshot_size;
    unsigned snapshot_check;
    unsigned jobs;
    uint64_t clients;    /* as many as leave descriptors for the work itself */
    uint64_t job_memory; /* for these three, 0 means no limit */
    int64_t job_timeout;
    int64_t idle_timeout;
    int64_t job_grace;
    struct remote_settings remote;
    bool activated;    /* by a service manager, which has passed the socket as PASSED_FD */
    bool spawned;      /* by libwarmjit, and not by hand */
    bool bundles_only; /* it has no files, compiles nothing, and serves the client at PASSED_FD */
    bool watch;
    const char *immutable;
};

extern struct config config;

bool config_read(struct error *error);

#endif
