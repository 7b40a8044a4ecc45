#include "client/cli/warm/warm.h"

#include <stdio.h>
#include <stdlib.h>

#include "client/cli/arguments.h"
#include "common/scope.h"
#include "common/settings.h"

/* Enough requests to keep the largest node busy, and few enough to hold in memory. */
enum { IN_FLIGHT_LIMIT = 512 };

/* The requests that have been submitted and have not ended. */
struct in_flight {
    wj_batch *batch;
    struct slot {
        wj_job *job; /* NULL in a free slot */
        struct work_item *item;
    } slots[IN_FLIGHT_LIMIT];
    size_t count;
};

/* Returns the slot that holds `job`, or a free slot if `job` is NULL. Such a slot must exist. */
static struct slot *find_slot(struct in_flight *in_flight, const wj_job *job)
{
    struct slot *slot = in_flight->slots;
    while (slot->job != job)
        slot++;
    return slot;
}

static void submit(struct in_flight *in_flight, struct progress *progress, struct work_item *item)
{
    struct error error;
    wj_job *job = work_item_submit(item, in_flight->batch, &error);
    if (!job) {
        progress_count_error(progress, item, &error);
        return;
    }
    *find_slot(in_flight, NULL) = (struct slot){job, item};
    in_flight->count++;
}

/* Counts the next request that ends. Returns early when the progress line is due to be redrawn. */
static void collect_result(struct in_flight *in_flight, struct progress *progress)
{
    wj_job *job = batch_next(in_flight->batch, clock_now() + PROGRESS_INTERVAL);
    if (!job)
        return;
    struct slot *slot = find_slot(in_flight, job);
    wj_result *result = batch_wait(job, clock_now());
    if (!result)
        return; /* the request had a scratch name, and has been sent again under its real name */
    progress_count_result(progress, slot->item, result);
    slot->job = NULL;
    in_flight->count--;
    wj_result_free(result);
}

/* Checks the settings and loads `workload`. */
static bool prepare(struct workload *workload, struct error *error)
{
    bool disabled = false;
    if (!settings_check(error) || !settings_anchor(error) ||
        !setting_flag(SETTING_DISABLE, &disabled, error) || !workload_load(workload, error))
        return false;
    /* A line of a plan that names the source "-" would otherwise wait for the terminal. */
    if (!freopen("/dev/null", "r", stdin))
        return error_errno(error, ERROR_SERVICE, "cannot open /dev/null");
    if (disabled)
        return error_set(error, ERROR_INVALID,
                         "WARMJIT_DISABLE is on, so there is no cache to warm");
    return true;
}

/* Under srun, every node warms the same `count` items, and passes over those that another node has
 * leased. Returns the item at which this rank starts, so that few leases are tried in vain. Steps
 * of the golden ratio spread any number of ranks evenly. */
static size_t first_item(size_t count)
{
    const uint32_t golden_fraction = 0x9e3779b9;
    const char *rank = scope_rank();
    if (!rank)
        return 0;
    uint32_t fraction = (uint32_t)strtoul(rank, NULL, 10) * golden_fraction;
    return (size_t)((uint64_t)fraction * count >> 32);
}

int warm_workload(struct workload *workload, enum totals_format format, struct buffer *entries)
{
    struct error error;
    if (!prepare(workload, &error))
        return complain_of(&error);
    struct in_flight in_flight = {.batch = batch_new_background(entries)};
    struct progress progress;
    progress_begin(&progress, workload->items.count);
    size_t first = first_item(progress.total);
    for (size_t next = 0; progress_finished(&progress) < progress.total;) {
        if (next < progress.total && in_flight.count < IN_FLIGHT_LIMIT) {
            submit(&in_flight, &progress,
                   &workload->items.items[(first + next++) % progress.total]);
        } else {
            collect_result(&in_flight, &progress);
            progress_show(&progress);
        }
    }
    wj_batch_free(in_flight.batch);
    return progress_end(&progress, format);
}
