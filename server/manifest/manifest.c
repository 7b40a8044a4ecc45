#include "server/manifest/manifest.h"

#include <stdlib.h>

#include "server/base/alloc.h"
#include "server/manifest/real_path.h"

/* A compiler treats paths with equal identities as the same file. */
struct identity {
    bool exists;
    uint64_t file;
    uint64_t qualifier;
};

typedef struct identity identify_function(const struct dependency *dependency,
                                          const struct path_state *state);

static struct identity by_inode(const struct dependency *dependency, const struct path_state *state)
{
    (void)dependency;
    return (struct identity){state->kind != PATH_ABSENT, state->stamp.inode, state->stamp.device};
}

static struct identity by_contents_and_time(const struct dependency *dependency,
                                            const struct path_state *state)
{
    const struct path_state *recorded = &dependency->state;
    return (struct identity){recorded->kind == PATH_FILE && recorded->hashed,
                             digest_prefix(&recorded->digest),
                             (uint64_t)(state->stamp.mtime / SECOND)};
}

/* Returns an array that gives, for each dependency, the index of the first dependency with the same
 * identity. The caller frees the array. */
static uint32_t *find_first_of_each_identity(const struct manifest *manifest,
                                             const struct path_state *const *states,
                                             identify_function *identify)
{
    size_t size = 2 * manifest->count + 1;
    uint32_t *slots = xcalloc(size, sizeof *slots); /* open addressing: index + 1, or 0 */
    uint32_t *first = xcalloc(manifest->count, sizeof *first);
    for (uint32_t i = 0; i < manifest->count; i++) {
        struct identity identity = identify(&manifest->dependencies[i], states[i]);
        first[i] = i;
        if (!identity.exists)
            continue;
        size_t slot = (identity.file * UINT64_C(0x9e3779b97f4a7c15) >> 16) % size;
        for (; slots[slot]; slot = (slot + 1) % size) {
            uint32_t index = slots[slot] - 1;
            struct identity other = identify(&manifest->dependencies[index], states[index]);
            if (other.file == identity.file && other.qualifier == identity.qualifier)
                break;
        }
        if (!slots[slot])
            slots[slot] = i + 1;
        first[i] = slots[slot] - 1;
    }
    free(slots);
    return first;
}

void manifest_link(struct manifest *manifest)
{
    const struct path_state **states = xcalloc(manifest->count, sizeof(const struct path_state *));
    for (size_t i = 0; i < manifest->count; i++)
        states[i] = &manifest->dependencies[i].state;
    uint32_t *links = find_first_of_each_identity(manifest, states, by_inode);
    uint32_t *twins = find_first_of_each_identity(manifest, states, by_contents_and_time);
    for (size_t i = 0; i < manifest->count; i++) {
        manifest->dependencies[i].same_as = links[i];
        manifest->dependencies[i].details.twin = twins[i];
    }
    free(twins);
    free(links);
    free(states);
}

static const char *change_of_details(const struct dependency *dependency,
                                     const struct path_state *now, uint32_t twin)
{
    const struct dependency_details *then = &dependency->details;
    if (then->twin != twin)
        return "has come, or ceased, to have the mtime of a header with the same contents";
    if (then->real_path != REAL_PATH_UNKNOWN && then->real_path != now->real_path)
        return "has another real path";
    if (then->executable && !now->executable)
        return "is no longer executable";
    if (!then->executable && now->executable && !dependency->state.hashed)
        return "is now executable";
    return NULL;
}

const char *manifest_find_change(const struct manifest *manifest,
                                 const struct path_state *const *now,
                                 const struct dependency **changed)
{
    uint32_t *links = find_first_of_each_identity(manifest, now, by_inode);
    uint32_t *twins = NULL;
    if (manifest->has_details)
        twins = find_first_of_each_identity(manifest, now, by_contents_and_time);
    const char *change = NULL;
    for (size_t i = 0; i < manifest->count && !change; i++) {
        *changed = &manifest->dependencies[i];
        if (links[i] != manifest->dependencies[i].same_as)
            change = "has become, or ceased to be, a link to another header";
        else if (twins)
            change = change_of_details(*changed, now[i], twins[i]);
    }
    free(twins);
    free(links);
    return change;
}

static const char *change_of_kind(enum path_kind then, enum path_kind now)
{
    if (now == PATH_ABSENT)
        return "was removed";
    if (then == PATH_ABSENT)
        return "now exists";
    if (now == PATH_FILE)
        return "is now a file";
    return "is now a directory";
}

const char *dependency_mismatch(const struct dependency *dependency, const struct path_state *now,
                                bool timed)
{
    const struct path_state *then = &dependency->state;
    if (now->kind == PATH_OTHER)
        return "cannot be read";
    if (now->kind != then->kind)
        return change_of_kind(then->kind, now->kind);
    if (then->hashed && !(now->hashed && digest_equal(&then->digest, &now->digest)))
        return "changed";
    if (timed && now->kind == PATH_FILE &&
        (now->stamp.mtime != then->stamp.mtime || now->stamp.size != then->stamp.size))
        return "was touched, and line information records its time";
    return NULL;
}
