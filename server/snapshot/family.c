#include "server/snapshot/family.h"

#include <stdlib.h>

#include "server/base/alloc.h"
#include "server/base/table.h"

enum { FAMILY_LIMIT = 64, LESSON_LIMIT = 2 * DEFINE_LIMIT, MACRO_LIMIT = 4 * DEFINE_LIMIT };
enum { MOST_CREDIT = 64, FIRST_CREDIT = 16 };

struct lesson {
    enum obstacle obstacle;
    struct digest macro;
    struct digest prefix;
    size_t prefix_size;
    int line;
};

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
    struct buffer lessons; /* these two are arrays, the oldest first */
    struct buffer macros;
    int credit;
};

static struct table families; /* the least recently met first */

#define FOREACH_IN(type, item, buffer)       \
    for (type *item = (void *)(buffer).data; \
         (buffer).size && (char *)item < (buffer).data + (buffer).size; item++)

static void append_within(struct buffer *array, const void *item, size_t size, size_t limit)
{
    if (array->size == limit * size)
        buffer_consume(array, size);
    buffer_append(array, item, size);
    xspan(array);
}

static void drop(struct family *family)
{
    table_remove(&families, family);
    buffer_free(&family->last_source);
    buffer_free(&family->lessons);
    buffer_free(&family->macros);
    free(family);
}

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
    FOREACH_IN (struct macro, macro, family->macros)
        if (digest_equal(&macro->name, &now.name))
            return macro->varies |= !digest_equal(&macro->value, &now.value);
    append_within(&family->macros, &now, sizeof now, MACRO_LIMIT);
    return false;
}

struct likeness family_meet(const struct digest *key, struct span name, struct span source,
                            const struct defines *defines)
{
    struct family *family = use(key);
    struct digest name_digest = digest_of(name);
    struct likeness likeness = {.has_other_name = !digest_equal(&name_digest, &family->last_name)};
    family->last_name = name_digest;
    struct buffer *last = &family->last_source;
    source.size = source.size < PREFIX_LIMIT ? source.size : PREFIX_LIMIT;
    while (likeness.shared < source.size && likeness.shared < last->size &&
           source.data[likeness.shared] == last->data[likeness.shared])
        likeness.shared++;
    last->size = 0;
    buffer_append(last, source.data, source.size);
    for (size_t i = 0; i < defines->count; i++)
        likeness.varies[i] = varies(family, &defines->items[i]);
    return likeness;
}

void family_learn(const struct digest *key, enum obstacle obstacle, struct span macro,
                  struct span prefix, int line)
{
    struct lesson lesson = {obstacle, digest_of(macro), digest_of(prefix), prefix.size, line};
    append_within(&use(key)->lessons, &lesson, sizeof lesson, LESSON_LIMIT);
}

int family_deadline(const struct digest *key, enum obstacle obstacle, struct span macro,
                    struct span source)
{
    const struct family *family = table_find(&families, digest_span(key));
    int deadline = NO_DEADLINE;
    if (!family || !family->lessons.size)
        return deadline;
    struct digest name = digest_of(macro);
    FOREACH_IN (const struct lesson, lesson, family->lessons) {
        if (lesson->obstacle != obstacle || !digest_equal(&lesson->macro, &name) ||
            lesson->line > deadline || lesson->prefix_size > source.size)
            continue;
        struct digest prefix = digest_of((struct span){source.data, lesson->prefix_size});
        if (digest_equal(&prefix, &lesson->prefix))
            deadline = lesson->line - 1;
    }
    return deadline;
}

void family_count(const struct digest *key, bool answered)
{
    struct family *family = use(key);
    family->credit += answered ? family->credit < MOST_CREDIT : -1;
}

bool family_is_hopeless(const struct digest *key)
{
    const struct family *family = table_find(&families, digest_span(key));
    return family && family->credit <= 0;
}

void families_close(void)
{
    TABLE_FOREACH (struct family, family, &families)
        drop(family);
}
