#include "server/share/open_bundles.h"

#include <stdlib.h>

#include "server/base/log.h"
#include "server/base/task.h"
#include "server/cache/admission.h"
#include "server/cache/counters.h"
#include "server/cache/keyring.h"
#include "server/cache/signature.h"
#include "server/share/bundle_read.h"

enum { OPEN_LIMIT = 32 };

struct bundle_fetch {
    struct task task;
    struct buffer paths; /* each path ends with a NUL */
    struct digest key;
    struct keyring keys;
    struct buffer known;   /* digests of the manifests that need not be read */
    struct buffer entries; /* see encoded_entries_in() */
    bool troubled;
    struct error trouble;
    bundles_callback *done;
    void *owner;
};

static struct work_queue *queue;
/* Only the work queue's thread uses the next three. */
static struct bundle *open_bundles[OPEN_LIMIT];
static size_t next_victim;
static struct error last_logged;

static struct bundle *find_or_open(const char *path, struct error *error)
{
    size_t i = 0;
    while (i < OPEN_LIMIT && !(open_bundles[i] && strcmp(bundle_path(open_bundles[i]), path) == 0))
        i++;
    if (i < OPEN_LIMIT && bundle_is_current(open_bundles[i]))
        return open_bundles[i];
    struct bundle *bundle = bundle_open(path, error);
    if (i == OPEN_LIMIT && !bundle)
        return NULL;
    if (i == OPEN_LIMIT)
        i = next_victim++ % OPEN_LIMIT;
    bundle_close(open_bundles[i]);
    open_bundles[i] = bundle;
    return bundle;
}

static void read_bundles(struct task *task)
{
    struct bundle_fetch *fetch = (struct bundle_fetch *)task;
    for (struct span rest = xspan(&fetch->paths); rest.size;) {
        struct bundle *bundle = find_or_open(span_cut(&rest, '\0').data, &fetch->trouble);
        size_t before = fetch->entries.size / sizeof(struct encoded_entry);
        if (!bundle || !bundle_find(bundle, &fetch->key, xspan(&fetch->known), &fetch->entries,
                                    &fetch->trouble))
            fetch->troubled = true;
        size_t count;
        struct encoded_entry *entries = encoded_entries_in(&fetch->entries, &count);
        for (size_t i = before; i < count; i++) {
            /* A later bundle may have a signed copy of an entry that admission will refuse. */
            signature_check(&entries[i]);
            if (!signature_objection(&entries[i].provenance, xspan(&fetch->keys.trusted_keys)))
                buffer_append(&fetch->known, &entries[i].id.manifest, sizeof(struct digest));
        }
    }
    if (fetch->troubled && strcmp(fetch->trouble.text, last_logged.text) != 0) {
        last_logged = fetch->trouble;
        log_line("%s", last_logged.text);
    }
}

static void on_bundles_read(struct task *task)
{
    struct bundle_fetch *fetch = (struct bundle_fetch *)task;
    counter_add(
        COUNTER_BUNDLE_ENTRIES,
        cache_admit_fetched(ORIGIN_BUNDLE, xspan(&fetch->keys.trusted_keys), &fetch->entries));
    if (fetch->troubled)
        fetch->done(fetch->owner, &fetch->trouble);
    else
        fetch->done(fetch->owner, NULL);
    keyring_free(&fetch->keys);
    buffer_free(&fetch->paths);
    buffer_free(&fetch->known);
    free(fetch);
}

void open_bundles_fetch(const struct sharing *sharing, const struct digest *key,
                        bundles_callback *done, void *owner)
{
    struct bundle_fetch *fetch = NEW(struct bundle_fetch);
    struct spans paths = sharing->bundles;
    for (size_t i = 0; i < paths.count; i++)
        buffer_printf(&fetch->paths, "%.*s%c", SPAN_ARG(paths.items[i]), '\0');
    fetch->key = *key;
    fetch->done = done;
    fetch->owner = owner;
    fetch->keys = keyring_of(sharing);
    index_trusted_manifests(key, sharing->trusted_keys, &fetch->known);
    if (!queue)
        queue = work_queue_open();
    task_on_queue(queue, &fetch->task, read_bundles, on_bundles_read);
}

static void close_bundles(struct task *unused)
{
    (void)unused;
    for (size_t i = 0; i < OPEN_LIMIT; i++) {
        bundle_close(open_bundles[i]);
        open_bundles[i] = NULL;
    }
}

void open_bundles_tidy(void)
{
    if (queue)
        task_on_queue(queue, NEW(struct task), close_bundles, task_free);
}

void open_bundles_close(void)
{
    work_queue_close(queue);
    close_bundles(NULL);
}
