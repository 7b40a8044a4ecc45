#include "server/warm/pch_policy.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "server/base/alloc.h"
#include "server/base/table.h"
#include "server/base/task.h"

enum { FAMILY_LIMIT = 16384, PCH_LIMIT = 128, FIRST_THRESHOLD = 2, LAST_THRESHOLD = 2048 };

struct family {
    struct table_entry entry;
    struct digest key;
    unsigned compiles;  /* since it last had a PCH */
    unsigned threshold; /* how many earn it one; grows when they come to nothing */
    bool worthwhile;
};

struct pch {
    TAILQ_ENTRY(pch) link;
    uint64_t id;
    uint64_t parent;
    struct digest family;
    size_t level;
    char *directory; /* holds its files and nothing else */
    char *cwd;       /* of the request that it was built for */
    bool only_there; /* it has proved stale in another */
    bool ready;
    moment checked;
    uint64_t size;
    int64_t build_time;
    unsigned uses;
    unsigned redone;
};

static struct table families;
static TAILQ_HEAD(, pch) oldest_first = TAILQ_HEAD_INITIALIZER(oldest_first);
static size_t pch_count;
static uint64_t space_used;
static uint64_t space_limit;

static struct family *find_family(const struct digest *key)
{
    return table_find(&families, digest_span(key));
}

static void drop_family(struct family *family)
{
    table_remove(&families, family);
    free(family);
}

static struct family *use_family(const struct digest *key)
{
    struct family *family = find_family(key);
    if (family) {
        table_remove(&families, family);
    } else {
        if (table_count(&families) == FAMILY_LIMIT)
            drop_family(table_first(&families));
        family = NEW(struct family);
        family->key = *key;
        family->threshold = FIRST_THRESHOLD;
    }
    table_add(&families, family, digest_span(&family->key));
    return family;
}

static struct pch *find_pch(uint64_t id)
{
    struct pch *pch;
    TAILQ_FOREACH (pch, &oldest_first, link)
        if (pch->id == id)
            break;
    return pch;
}

static struct pch *find_usable(const struct digest *family, struct span cwd, uint64_t parent)
{
    struct pch *usable = NULL;
    struct pch *pch;
    TAILQ_FOREACH (pch, &oldest_first, link) {
        if (pch->parent != parent || !digest_equal(&pch->family, family))
            continue;
        if (span_is(cwd, pch->cwd))
            return pch;
        if (!pch->only_there)
            usable = pch;
    }
    return usable;
}

/* A job that is using it fails to, and compiles without. */
static void drop(struct pch *pch)
{
    task_remove_directory(pch->directory);
    TAILQ_REMOVE(&oldest_first, pch, link);
    pch_count--;
    space_used -= pch->size;
    free(pch->cwd);
    free(pch);
}

/* Makes its family earn the next one, and earn it harder if this one did not pay. */
static void give_up(struct pch *pch, bool wasted)
{
    struct family *family = use_family(&pch->family);
    family->compiles = 0;
    if (!wasted)
        family->threshold = FIRST_THRESHOLD;
    else if (family->threshold < LAST_THRESHOLD)
        family->threshold *= 4;
    drop(pch);
}

struct pch_plan pch_plan(const struct pch_candidates *candidates, uint64_t parent)
{
    struct pch_plan plan = {0};
    for (size_t level = candidates->count; level-- > 0 && !plan.use;) {
        const struct digest *key = &candidates->prefixes[level].key;
        const struct family *family = find_family(key);
        const struct pch *pch = find_usable(key, candidates->cwd, parent);
        if (pch && pch->ready) {
            plan.use = pch->id;
        } else if (pch) {
            plan.wait |= level >= candidates->awaited_from;
        } else if (!plan.wait && !plan.build && family && family->worthwhile &&
                   family->compiles >= family->threshold) {
            plan.build = true;
            plan.level = level;
        }
    }
    plan.build &= !plan.wait;
    return plan;
}

void pch_notice(const struct pch_candidates *candidates)
{
    for (size_t level = 0; level < candidates->count && space_limit; level++)
        use_family(&candidates->prefixes[level].key)->compiles++;
}

uint64_t pch_begin(const struct pch_candidates *candidates, size_t level, uint64_t parent,
                   const char *directory)
{
    static uint64_t last_id;
    struct pch *pch = NEW(struct pch);
    pch->id = ++last_id;
    pch->parent = parent;
    pch->family = candidates->prefixes[level].key;
    pch->level = level;
    pch->directory = xformat("%s/pch-%" PRIu64, directory, pch->id);
    pch->cwd = xstring(candidates->cwd);
    TAILQ_INSERT_TAIL(&oldest_first, pch, link);
    pch_count++;
    return pch->id;
}

const char *pch_path(uint64_t id)
{
    const struct pch *pch = find_pch(id);
    return pch ? pch->directory : NULL;
}

moment pch_checked(uint64_t id)
{
    const struct pch *pch = find_pch(id);
    return pch ? pch->checked : 0;
}

static void touch(struct pch *pch)
{
    TAILQ_REMOVE(&oldest_first, pch, link);
    TAILQ_INSERT_TAIL(&oldest_first, pch, link);
}

void pch_learn_build(uint64_t id, const struct pch_report *report)
{
    struct pch *built = find_pch(id);
    if (!built)
        return;
    if (report->fate != WARM_BUILT || report->size > space_limit) {
        give_up(built, true);
        return;
    }
    built->ready = true;
    built->checked = report->began;
    built->size = report->size;
    built->build_time = report->time;
    space_used += built->size;
    touch(built);
    for (struct pch *pch = TAILQ_FIRST(&oldest_first), *next;
         pch != built && (space_used > space_limit || pch_count > PCH_LIMIT); pch = next) {
        next = TAILQ_NEXT(pch, link);
        if (pch->ready)
            give_up(pch, !pch->uses);
    }
}

/* Parsing must be a fifth of the time, and comparable to what `used` has saved already. Both are
 * shares, so that fast and slow machines decide alike. */
static bool parsing_matters(const struct pch_report *report, const struct pch *used)
{
    return report->parse_time > report->time / 5 &&
           (!used || report->parse_time > used->build_time / 2);
}

void pch_learn_compile(const struct pch_candidates *candidates, uint64_t id,
                       const struct pch_report *report)
{
    struct pch *pch = find_pch(id);
    struct pch *used = report->fate == WARM_USED ? pch : NULL;
    if (space_limit && parsing_matters(report, used))
        for (size_t level = used ? used->level + 1 : 0; level < candidates->count; level++)
            use_family(&candidates->prefixes[level].key)->worthwhile = true;
    if (!pch)
        return;
    if (used) {
        pch->uses++;
        pch->checked = report->began;
        touch(pch);
    } else if (report->fate == WARM_REDONE) {
        if (++pch->redone > pch->uses + 3)
            give_up(pch, true);
    } else if (report->fate == WARM_STALE && !span_is(candidates->cwd, pch->cwd)) {
        pch->only_there = true;
        use_family(&pch->family)->compiles = 0;
    } else {
        give_up(pch, !pch->uses);
    }
}

void pch_forget(uint64_t parent)
{
    for (struct pch *pch = TAILQ_FIRST(&oldest_first), *next; pch; pch = next) {
        next = TAILQ_NEXT(pch, link);
        if (parent ? pch->parent == parent : pch->ready)
            give_up(pch, false);
    }
}

uint64_t pch_bytes(void)
{
    return space_used;
}

void pch_open(uint64_t space)
{
    space_limit = space;
}

void pch_close(void)
{
    TABLE_FOREACH (struct family, family, &families)
        drop_family(family);
}
