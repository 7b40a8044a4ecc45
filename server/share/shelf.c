#include "server/share/shelf.h"

#include <stdlib.h>

#include "server/base/log.h"
#include "server/base/task.h"
#include "server/cache/counters.h"
#include "server/cache/intake.h"
#include "server/share/bundle_read.h"

enum { OPEN_LIMIT = 32 };

struct errand {
    struct task task;
    struct buffer paths; /* each with its NUL */
    struct digest key;
    struct buffer known;
    struct buffer parcels;
    bool troubled;
    struct error trouble;
    shelf_callback *done;
    void *owner;
};

static struct lane *lane;
/* These are the lane's. */
static struct bundle *open_bundles[OPEN_LIMIT];
static size_t next_victim;
static struct error last_logged;

static struct bundle *take_down(const char *path, struct error *error)
{
    size_t i = 0;
    while (i < OPEN_LIMIT && !(open_bundles[i] && strcmp(bundle_path(open_bundles[i]), path) == 0))
        i++;
    if (i < OPEN_LIMIT && bundle_is_current(open_bundles[i]))
        return open_bundles[i];
    struct bundle *bundle = bundle_open(path, error);
    if (i == OPEN_LIMIT && !bundle)
        return NULL;
    i = i < OPEN_LIMIT ? i : next_victim++ % OPEN_LIMIT;
    bundle_close(open_bundles[i]);
    return open_bundles[i] = bundle;
}

static void look(struct task *task)
{
    struct errand *errand = (struct errand *)task;
    for (struct span rest = xspan(&errand->paths); rest.size;) {
        struct bundle *bundle = take_down(span_cut(&rest, '\0').data, &errand->trouble);
        size_t before = errand->parcels.size / sizeof(struct parcel);
        errand->troubled |= !bundle || !bundle_find(bundle, &errand->key, xspan(&errand->known),
                                                    &errand->parcels, &errand->trouble);
        size_t count;
        const struct parcel *parcels = parcels_in(&errand->parcels, &count);
        for (size_t i = before; i < count; i++)
            buffer_append(&errand->known, &parcels[i].id.manifest, sizeof(struct digest));
    }
    if (errand->troubled && strcmp(errand->trouble.text, last_logged.text) != 0) {
        last_logged = errand->trouble;
        log_line("%s", last_logged.text);
    }
}

static void finish(struct task *task)
{
    struct errand *errand = (struct errand *)task;
    counter_add(COUNTER_BUNDLE_ENTRIES, intake_adopt(&errand->parcels));
    errand->done(errand->owner, errand->troubled ? &errand->trouble : NULL);
    buffer_free(&errand->paths);
    buffer_free(&errand->known);
    free(errand);
}

void shelf_fetch(struct spans paths, const struct digest *key, shelf_callback *done, void *owner)
{
    struct errand *errand = NEW(struct errand);
    for (size_t i = 0; i < paths.count; i++)
        buffer_printf(&errand->paths, "%.*s%c", SPAN_ARG(paths.items[i]), '\0');
    errand->key = *key;
    errand->done = done;
    errand->owner = owner;
    index_manifests(key, &errand->known);
    lane = lane ? lane : lane_open();
    task_on_lane(lane, &errand->task, look, finish);
}

static void close_bundles(struct task *unused)
{
    (void)unused;
    for (size_t i = 0; i < OPEN_LIMIT; i++) {
        bundle_close(open_bundles[i]);
        open_bundles[i] = NULL;
    }
}

void shelf_tidy(void)
{
    if (lane)
        task_on_lane(lane, NEW(struct task), close_bundles, task_free);
}

void shelf_close(void)
{
    lane_close(lane);
    close_bundles(NULL);
}
