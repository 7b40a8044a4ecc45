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
    struct buffer options;        /* each ends with a NUL */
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
    buffer_free(&family->options);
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

size_t shared_start(struct span a, struct span b)
{
    size_t size = 0;
    while (size < a.size && size < b.size && a.data[size] == b.data[size])
        size++;
    return size;
}

struct similarity family_compare_with_last(const struct digest *key,
                                           const struct family_member *member)
{
    struct family *family = use(key);
    struct span source = member->source;
    struct span include = member->last_include;
    struct digest name_digest = digest_of(member->name);
    struct similarity similarity = {.has_other_name =
                                        !digest_equal(&name_digest, &family->last_name)};
    family->last_name = name_digest;
    struct buffer *last = &family->last_source;
    similarity.is_first = !last->size;
    similarity.had_include =
        last->size && include.size && memmem(last->data, last->size, include.data, include.size);
    for (size_t i = 0; similarity.is_first && i < member->options.count; i++) {
        buffer_append(&family->options, member->options.items[i].data,
                      member->options.items[i].size);
        buffer_append(&family->options, "", 1);
    }
    source.size = MIN(source.size, PREFIX_LIMIT);
    similarity.shared = shared_start(source, buffer_span(last));
    last->size = 0;
    buffer_append(last, source.data, source.size);
    for (size_t i = 0; i < member->defines->count; i++)
        similarity.varies[i] = varies(family, &member->defines->items[i]);
    return similarity;
}

static bool has_option(const struct family *family, struct span option)
{
    for (struct span rest = buffer_span(&family->options); rest.size;)
        if (span_equal(span_cut(&rest, '\0'), option))
            return true;
    return false;
}

/* Returns the first option of `family` that `other` lacks, or an empty span. */
static struct span option_only_of(const struct family *family, const struct family *other)
{
    enum { COMPARED_LIMIT = 32 << 10 }; /* bytes; the work is quadratic */
    struct span rest = buffer_span(&family->options);
    while (rest.size && family->options.size + other->options.size <= COMPARED_LIMIT) {
        struct span option = span_cut(&rest, '\0');
        if (!has_option(other, option))
            return option;
    }
    return (struct span){0};
}

char *family_describe_difference(const struct digest *key, struct span prefix)
{
    const struct family *family = table_find(&families, digest_span(key));
    const struct family *latest = NULL;
    TABLE_FOREACH (struct family, other, &families)
        if (other != family && span_starts(buffer_span(&other->last_source), prefix))
            latest = other;
    if (!family || !latest)
        return NULL;
    struct span option = option_only_of(family, latest);
    if (!option.size)
        option = option_only_of(latest, family);
    if (option.size)
        return xformat("an earlier request with these includes differs in the option %.*s",
                       SPAN_ARG(option));
    return xformat("an earlier request with these includes differs in its compiler, its source's "
                   "path or size, its in-memory headers, its working directory or the order of its "
                   "options");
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
