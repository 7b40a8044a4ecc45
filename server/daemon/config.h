/* The daemon's settings, read once from the environment of the process that started it.
 * docs/reference/settings.md describes each WARMJIT_ variable. */
#ifndef SERVER_DAEMON_CONFIG_H
#define SERVER_DAEMON_CONFIG_H

#include <sys/types.h>

#include "common/places.h"
#include "server/share/remote.h"

/* The descriptor at which a service manager or a client passes the daemon a socket. */
enum { PASSED_FD = 3 };

#define DEFAULT_MAX_SIZE (UINT64_C(5) << 30)

struct config {
    struct places places;
    char worker[PATH_MAX]; /* the path of warmjit-worker */
    uint64_t max_size;
    uint64_t snapshot_size;
    unsigned snapshot_check;
    unsigned jobs;
    uint64_t clients;    /* the most connections that leave descriptors for compiles */
    uint64_t job_memory; /* for this and the next two, 0 means no limit */
    int64_t job_timeout;
    int64_t idle_timeout;
    int64_t job_grace;
    struct remote_settings remote;
    bool activated; /* a service manager has passed the listening socket */
    bool spawned;   /* libwarmjit has started the daemon, and not a user */
    bool early;     /* and has done so before any compile; see DAEMON_EARLY */
    bool detached;  /* the daemon runs in the background, as an orphan */
    pid_t starter;  /* the process that started the daemon */
    /* The daemon keeps no files and compiles nothing. It serves bundles to the client at PASSED_FD.
     */
    bool bundles_only;
    bool watch;
    const char *immutable;
};

extern struct config config;

/* Fills in `config`. Fails with ERROR_INVALID for a bad setting. */
bool config_read(struct error *error);

#endif
