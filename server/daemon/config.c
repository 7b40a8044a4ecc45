#include "server/daemon/config.h"

#include <sys/param.h>
#include <sys/resource.h>

#include "common/clock.h"
#include "common/programs.h"
#include "common/settings.h"
#include "protocol/worker.h"
#include "server/daemon/resources.h"
#include "server/snapshot/snapshots.h"

#define GIBIBYTE (UINT64_C(1) << 30)

struct config config;

static void set_defaults(void)
{
    struct resources resources = resources_find();
    /* A heavy template kernel takes about half a gigabyte to compile. */
    uint64_t jobs = MIN(resources.cpus, resources.memory / GIBIBYTE);
    config.jobs = (unsigned)MAX(jobs, 1);
    config.job_memory = resources.memory / 2;
    config.job_timeout = SECOND * 60 * 60;
    config.idle_timeout = SECOND * 60 * 15;
    config.job_grace = 30 * SECOND;
    config.max_size = DEFAULT_MAX_SIZE;
    config.snapshot_size = MIN(2 * GIBIBYTE, resources.memory / 8);
    config.snapshot_check = 50;
    config.remote = (struct remote_settings){2 * SECOND, 10 * SECOND, SECOND * 60 * 10};
    config.watch = true;
    struct rlimit files = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &files);
    uint64_t reserved = 64 + SNAPSHOT_LIMIT + 3 * config.jobs;
    config.clients = files.rlim_cur - MIN(files.rlim_cur * 3 / 4, reserved);
}

/* A socket would take a timeout of 0 for no limit, and a lease must outlast its renewal. */
static bool read_not_too_short(enum setting setting, int64_t *value, struct error *error)
{
    if (!setting_duration(setting, value, error))
        return false;
    if (*value < 100 * MILLISECOND)
        return error_set(error, ERROR_INVALID, "%s must be 100ms or more", setting_name(setting));
    return true;
}

bool config_read(struct error *error)
{
    set_defaults();
    config.places.files = scope_file_namespace();
    config.immutable = setting_text(SETTING_IMMUTABLE);
    return setting_size(SETTING_MAX_SIZE, &config.max_size, error) &&
           setting_size(SETTING_SNAPSHOT_SIZE, &config.snapshot_size, error) &&
           setting_count(SETTING_SNAPSHOT_CHECK, &config.snapshot_check, error) &&
           setting_count(SETTING_JOBS, &config.jobs, error) &&
           setting_size(SETTING_JOB_MEMORY, &config.job_memory, error) &&
           setting_duration(SETTING_JOB_TIMEOUT, &config.job_timeout, error) &&
           setting_duration(SETTING_IDLE_TIMEOUT, &config.idle_timeout, error) &&
           setting_duration(SETTING_JOB_GRACE, &config.job_grace, error) &&
           read_not_too_short(SETTING_REMOTE_TIMEOUT, &config.remote.timeout, error) &&
           read_not_too_short(SETTING_REMOTE_LEASE, &config.remote.lease_time, error) &&
           setting_duration(SETTING_REMOTE_WAIT, &config.remote.lease_wait_limit, error) &&
           setting_flag(SETTING_WATCH, &config.watch, error) &&
           (config.bundles_only || places_find(&config.places, error)) &&
           programs_find(WORKER_PROGRAM, config.worker, error);
}
