#include "server/worker/portability.h"

#include <ctype.h>

void portability_rule_out(struct portability *portability, const char *reason)
{
    if (!portability->obstacle)
        portability->obstacle = reason;
}

bool portability_moves(const struct portability *portability, struct span path)
{
    return base_dir_of(portability->bases, path) < portability->bases.count;
}

static bool continues_name(struct span rest)
{
    return rest.size &&
           (isalnum((unsigned char)rest.data[0]) || rest.data[0] == '_' || rest.data[0] == '-');
}

/* Returns the first occurrence of `directory` in `text`, or NULL. The start of a longer name,
 * such as /src/app2 for /src/app, does not count. */
static const char *find_directory(struct span text, struct span directory)
{
    while (text.size) {
        const char *found = memmem(text.data, text.size, directory.data, directory.size);
        if (!found)
            break;
        size_t offset = (size_t)(found - text.data);
        if (!continues_name(span_from(text, offset + directory.size)))
            return found;
        text = span_from(text, offset + 1);
    }
    return NULL;
}

const char *portability_find_mention(const struct portability *portability, struct span text)
{
    const char *first = NULL;
    for (size_t i = 0; i < portability->bases.count; i++) {
        if (!(portability->used & (base_dir_set)1 << i))
            continue;
        const char *found = find_directory(text, portability->bases.items[i]);
        if (found && (!first || found < first))
            first = found;
    }
    return first;
}
