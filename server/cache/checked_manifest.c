#include "server/cache/checked_manifest.h"

#include <stdlib.h>

#include "common/files.h"
#include "server/base/table.h"
#include "server/cache/watch.h"
#include "server/manifest/base_dirs.h"

/* Enough for every rank of a node to have a working directory of its own. */
enum { DIRECTORY_LIMIT = 1024 };

/* The last check of a manifest in one place, which is a working directory and a list of base
 * directories. See place_of(). */
struct last_check {
    struct table_entry entry;
    struct path_wait wait; /* the round of path checks that the manifest last needed */
    moment latest;         /* the latest arrival among the requests that have asked */
    moment at;             /* when the manifest last held */
    moment until; /* good for requests that arrived earlier; ALWAYS if every path is watched */
    char place[];
};

struct checked_manifest {
    struct refcount refcount;
    struct table_entry entry;
    struct digest id;
    struct manifest *manifest;
    bool anywhere; /* no dependency depends on the working directory */
    struct table last_checks;
};

static struct table checked_manifests;
static size_t footprint;
static size_t path_count;

static void forget_checks(struct checked_manifest *checked)
{
    TABLE_FOREACH (struct last_check, last, &checked->last_checks) {
        table_remove(&checked->last_checks, last);
        free(last);
    }
}

static void destroy(struct refcount *refcount)
{
    struct checked_manifest *checked = (struct checked_manifest *)refcount;
    table_remove(&checked_manifests, &checked->entry);
    footprint -= checked->manifest->footprint;
    path_count -= checked->manifest->count;
    forget_checks(checked);
    free(checked->manifest);
    free(checked);
}

static struct checked_manifest *find(const struct digest *id)
{
    struct table_entry *entry = table_find(&checked_manifests, digest_span(id));
    if (!entry)
        return NULL;
    return retain(CONTAINER_OF(entry, struct checked_manifest, entry));
}

struct checked_manifest *checked_manifest_adopt(const struct digest *id, struct manifest *manifest)
{
    struct checked_manifest *checked = find(id);
    if (checked) {
        free(manifest);
        return checked;
    }
    checked = NEW(struct checked_manifest);
    checked->refcount = (struct refcount){1, destroy};
    checked->id = *id;
    checked->manifest = manifest;
    checked->anywhere = !manifest->directory;
    for (size_t i = 0; i < manifest->count; i++)
        if (manifest->dependencies[i].path[0] != '/')
            checked->anywhere = false;
    table_add(&checked_manifests, &checked->entry, digest_span(&checked->id));
    footprint += manifest->footprint;
    path_count += manifest->count;
    return checked;
}

struct checked_manifest *checked_manifest_decode(struct span encoded)
{
    struct digest id = digest_of(encoded);
    struct checked_manifest *checked = find(&id);
    if (checked)
        return checked;
    struct manifest *manifest = manifest_decode(encoded);
    if (!manifest)
        return NULL;
    return checked_manifest_adopt(&id, manifest);
}

const struct digest *checked_manifest_id(const struct checked_manifest *checked)
{
    return &checked->id;
}

const struct manifest *checked_manifest_contents(const struct checked_manifest *checked)
{
    return checked->manifest;
}

/* Returns those of the requester's directories on which the check depends, as a key for
 * `last_checks`. The result lasts until the next call. */
static struct span place_of(const struct checked_manifest *checked,
                            const struct requester *requester)
{
    static struct buffer key;
    struct span cwd = requester->cwd;
    if (checked->anywhere)
        cwd = span_of("");
    if (!checked->manifest->portable && !checked->manifest->pin.set)
        return cwd;
    key.size = 0;
    buffer_append(&key, cwd.data, cwd.size);
    for (size_t i = 0; i < requester->base_dirs.count; i++) {
        buffer_append(&key, "", 1);
        buffer_append(&key, requester->base_dirs.items[i].data, requester->base_dirs.items[i].size);
    }
    return xspan(&key);
}

/* Whether the request has every spelling that the manifest is pinned to. If not, appends the reason
 * to `why`, unless NULL. */
static bool has_pinned_spellings(const struct manifest *manifest, const struct requester *requester,
                                 struct buffer *why)
{
    for (enum spelling spelling = 0; spelling < SPELLING_COUNT; spelling++) {
        const char *pinned = manifest->spellings[spelling];
        if (!pinned ||
            (requester->request && span_is(spelling_of(requester->request, spelling), pinned)))
            continue;
        if (why)
            buffer_printf(why, "its result depends on %s, which was '%s'", spelling_title(spelling),
                          pinned);
        return false;
    }
    return true;
}

bool checked_manifest_is_current(const struct checked_manifest *checked,
                                 const struct requester *requester)
{
    if (!has_pinned_spellings(checked->manifest, requester, NULL))
        return false;
    const struct last_check *last = table_find(&checked->last_checks, place_of(checked, requester));
    return last && requester->arrived < last->until && watch_quiet_since(last->at);
}

static struct last_check *last_check_for(struct checked_manifest *checked,
                                         const struct requester *requester)
{
    struct span place = place_of(checked, requester);
    struct last_check *last = table_find(&checked->last_checks, place);
    if (!last) {
        if (table_count(&checked->last_checks) == DIRECTORY_LIMIT)
            forget_checks(checked);
        last = xcalloc(sizeof *last + place.size, 1);
        memcpy(last->place, place.data, place.size);
        table_add(&checked->last_checks, last, (struct span){last->place, place.size});
    }
    return last;
}

/* Returns the absolute path that a manifest's `path` means for this requester. A portable path for
 * which the requester has no base directory is left unchanged, and so is found absent. The result
 * lasts until the next call. */
static struct span locate(const struct manifest *manifest, const char *path,
                          const struct requester *requester)
{
    static struct buffer joined;
    struct span cwd = requester->cwd;
    joined.size = 0;
    if (path[0] == '/') {
        if (manifest->portable && base_dirs_restore(requester->base_dirs, span_of(path), &joined))
            return xspan(&joined);
        return span_of(path);
    }
    buffer_append(&joined, cwd.data, cwd.size);
    if (!span_is(cwd, "/"))
        buffer_append(&joined, "/", 1);
    buffer_append(&joined, path, strlen(path));
    return xspan(&joined);
}

/* Appends to `why`, unless NULL, how `dependency` has changed. Returns MANIFEST_STALE. */
static enum validity stale(struct buffer *why, const struct manifest *manifest,
                           const struct dependency *dependency, const struct requester *requester,
                           const char *mismatch)
{
    if (!why)
        return MANIFEST_STALE;
    struct span path = span_of(dependency->path);
    if (dependency->path[0] == '/')
        path = locate(manifest, dependency->path, requester);
    if (span_starts(path, span_of(BASE_DIR_ROOT)))
        buffer_printf(why, "it was compiled with another WARMJIT_BASE_DIRS");
    else if (dependency->state.kind == PATH_DIRECTORY)
        buffer_printf(why, "directory %.*s %s", SPAN_ARG(path), mismatch);
    else
        buffer_printf(why, "header %.*s %s", SPAN_ARG(path), mismatch);
    return MANIFEST_STALE;
}

/* Some manifests hold only for particular base directories, or for one working directory. */
static bool is_for_this_place(const struct manifest *manifest, const struct requester *requester,
                              struct buffer *why)
{
    const struct pin *pin = &manifest->pin;
    struct digest bases = pin->digest;
    if (pin->set)
        bases = base_dirs_digest(requester->base_dirs, pin->set);
    if (!digest_equal(&bases, &pin->digest)) {
        if (why)
            buffer_printf(why, "it was compiled in another place, and for that alone: %s",
                          pin->reason);
        return false;
    }
    if (!manifest->directory ||
        span_equal(requester->cwd, locate(manifest, manifest->directory, requester)))
        return true;
    if (!why)
        return false;
    buffer_printf(why, "it was compiled with the headers of another directory, %s",
                  manifest->directory);
    if (!manifest->timed && !requester->base_dirs.count)
        buffer_printf(why, "%s", MOVED_TREE_HINT);
    return false;
}

/* Compares each dependency with the path table. `now` has room for the state of each. */
static enum validity check_dependencies(struct checked_manifest *checked,
                                        const struct requester *requester,
                                        const struct path_state **now, struct buffer *why)
{
    const struct manifest *manifest = checked->manifest;
    moment until = ALWAYS;
    bool complete = true;
    for (size_t i = 0; i < manifest->count; i++) {
        const struct dependency *dependency = &manifest->dependencies[i];
        now[i] = path_table_get(locate(manifest, dependency->path, requester),
                                dependency->state.hashed, requester->arrived, &until);
        if (!now[i]) {
            complete = false;
            continue;
        }
        const char *mismatch = dependency_mismatch(dependency, now[i], manifest->timed);
        if (mismatch)
            return stale(why, manifest, dependency, requester, mismatch);
    }
    if (!complete)
        return MANIFEST_UNCHECKED;
    const struct dependency *changed;
    const char *change = manifest_find_change(manifest, now, &changed);
    if (change)
        return stale(why, manifest, changed, requester, change);
    struct last_check *last = last_check_for(checked, requester);
    last->at = moment_next();
    last->until = until;
    return MANIFEST_HOLDS;
}

/* Adds the paths to `query` that must be checked for the latest request to arrive. Those include
 * the paths that any earlier request needs, so one round serves every request that is waiting. */
static void ask_for_all(const struct checked_manifest *checked, struct last_check *last,
                        const struct requester *requester, struct path_query *query)
{
    const struct manifest *manifest = checked->manifest;
    for (const struct dependency *dependency = manifest->dependencies;
         dependency < manifest->dependencies + manifest->count; dependency++) {
        struct span path = locate(manifest, dependency->path, requester);
        if (!path_table_get(path, dependency->state.hashed, last->latest, &(moment){0}))
            path_query_add(query, path, dependency->state.hashed);
    }
    last->wait = path_query_wait(query);
}

enum validity checked_manifest_validate(struct checked_manifest *checked,
                                        const struct requester *requester, struct path_query *query,
                                        struct buffer *why)
{
    const struct manifest *manifest = checked->manifest;
    if (checked_manifest_is_current(checked, requester))
        return MANIFEST_HOLDS;
    if (!has_pinned_spellings(manifest, requester, why) ||
        !is_for_this_place(manifest, requester, why))
        return MANIFEST_STALE;
    struct last_check *last = last_check_for(checked, requester);
    if (requester->arrived > last->latest)
        last->latest = requester->arrived;
    if (path_query_rejoin(query, last->wait))
        return MANIFEST_UNCHECKED;
    const struct path_state **now = xcalloc(manifest->count, sizeof(const struct path_state *));
    enum validity validity = check_dependencies(checked, requester, now, why);
    if (validity == MANIFEST_UNCHECKED)
        ask_for_all(checked, last, requester, query);
    free(now);
    return validity;
}

void manifest_seed_paths(const struct manifest *stamped, struct span cwd)
{
    const struct requester requester = {.cwd = cwd};
    for (size_t i = 0; i < stamped->count; i++)
        path_table_seed(locate(stamped, stamped->dependencies[i].path, &requester),
                        &stamped->dependencies[i].state);
}

size_t checked_manifests_footprint(void)
{
    return footprint;
}

size_t checked_manifests_path_count(void)
{
    return path_count;
}
