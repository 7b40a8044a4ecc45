#include "server/snapshot/family.h"

#include <stdlib.h>
#include <sys/param.h>

#include "server/base/alloc.h"
#include "server/base/table.h"

enum { FAMILY_LIMIT = 64, LESSON_LIMIT = 2 * DEFINE_LIMIT, MACRO_LIMIT = 4 * DEFINE_LIMIT };
/* A staged compile that answers earns its family one credit, and a wasted compile costs one. */
enum { MOST_CREDIT = 64, FIRST_CREDIT = 16 };

/* The arguments of a call of family_learn(). */
struct lesson {
    enum obstacle obstacle;
    struct digest macro;
    struct digest prefix;
    size_t prefix_size;
    int line;
};

/* A macro that the family's requests have defined, with its first value. */
struct macro {
    struct digest name;
    struct digest value;
    bool varies;
};

struct family {
    struct table_entry entry;
    struct digest key;
    struct digest last_name;
    struct buffer last_source;
    ARRAY(struct lesson) lessons; /* the oldest first, in both arrays */
    ARRAY(struct macro) macros;
    int credit;
};

static struct table families; /* the least recently used first */

/* Appends `item` to an array, first dropping the oldest item if the array has `limit` items. */
#define PUSH_WITHIN(array, limit, item)                                                   \
    do {                                                                                  \
        if ((array)->count == (limit))                                                    \
            memmove((array)->items, (array)->items + 1, --(array)->count * sizeof(item)); \
        XARRAY_PUSH(array, item);                                                         \
    } while (0)

static void drop(struct family *family)
{
    table_remove(&families, family);
    buffer_free(&family->last_source);
    ARRAY_FREE(&family->lessons);
    ARRAY_FREE(&family->macros);
    free(family);
}

/* Finds or adds a family, and makes it the most recently used. */
static struct family *use(const struct digest *key)
{
    struct family *family = table_find(&families, digest_span(key));
    if (family) {
        table_remove(&families, family);
    } else {
        if (table_count(&families) == FAMILY_LIMIT)
            drop(table_first(&families));
        family = NEW(struct family);
        family->key = *key;
        family->credit = FIRST_CREDIT;
    }
    table_add(&families, family, digest_span(&family->key));
    return family;
}

static bool varies(struct family *family, const struct define *define)
{
    struct macro now = {digest_of(define->name), digest_of(define->value), false};
    ARRAY_FOREACH (struct macro, macro, &family->macros) {
        if (!digest_equal(&macro->name, &now.name))
            continue;
        if (!digest_equal(&macro->value, &now.value))
            macro->varies = true;
        return macro->varies;
    }
    PUSH_WITHIN(&family->macros, MACRO_LIMIT, now);
    return false;
}

struct similarity family_compare_with_last(const struct digest *key, struct span name,
                                           struct span source, const struct defines *defines)
{
    struct family *family = use(key);
    struct digest name_digest = digest_of(name);
    struct similarity similarity = {.has_other_name =
                                        !digest_equal(&name_digest, &family->last_name)};
    family->last_name = name_digest;
    struct buffer *last = &family->last_source;
    similarity.is_first = !last->size;
    source.size = MIN(source.size, PREFIX_LIMIT);
    while (similarity.shared < source.size && similarity.shared < last->size &&
           source.data[similarity.shared] == last->data[similarity.shared])
        similarity.shared++;
    last->size = 0;
    buffer_append(last, source.data, source.size);
    for (size_t i = 0; i < defines->count; i++)
        similarity.varies[i] = varies(family, &defines->items[i]);
    return similarity;
}

void family_learn(const struct digest *key, enum obstacle obstacle, struct span macro,
                  struct span prefix, int line)
{
    struct lesson lesson = {obstacle, digest_of(macro), digest_of(prefix), prefix.size, line};
    struct family *family = use(key);
    PUSH_WITHIN(&family->lessons, LESSON_LIMIT, lesson);
}

int family_deadline(const struct digest *key, enum obstacle obstacle, struct span macro,
                    struct span source)
{
    const struct family *family = table_find(&families, digest_span(key));
    int deadline = NO_DEADLINE;
    if (!family || !family->lessons.count)
        return deadline;
    struct digest name = digest_of(macro);
    ARRAY_FOREACH (const struct lesson, lesson, &family->lessons) {
        if (lesson->obstacle != obstacle || !digest_equal(&lesson->macro, &name) ||
            lesson->line > deadline || lesson->prefix_size > source.size)
            continue;
        struct digest prefix = digest_of((struct span){source.data, lesson->prefix_size});
        if (digest_equal(&prefix, &lesson->prefix))
            deadline = lesson->line - 1;
    }
    return deadline;
}

void family_note_compile(const struct digest *key, bool answered)
{
    struct family *family = use(key);
    if (!answered)
        family->credit--;
    else if (family->credit < MOST_CREDIT)
        family->credit++;
}

bool family_is_hopeless(const struct digest *key)
{
    const struct family *family = table_find(&families, digest_span(key));
    return family && family->credit <= 0;
}

void families_forget_all(void)
{
    TABLE_FOREACH (struct family, family, &families)
        drop(family);
}
