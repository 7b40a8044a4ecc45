#include "common/python_path.h"

#include <stdlib.h>

#include "common/programs.h"

bool python_path_is_plugin_directory(struct span entry)
{
    struct span ending = span_of("/" PYTHON_PLUGINS);
    return entry.size >= ending.size &&
           span_equal(span_from(entry, entry.size - ending.size), ending);
}

bool python_path_starts_with_plugins(void)
{
    struct span entries = span_of(getenv("PYTHONPATH"));
    return entries.size && python_path_is_plugin_directory(span_cut(&entries, ':'));
}

bool python_path_with_plugins(const char *plugins, struct buffer *list)
{
    buffer_printf(list, "%s", plugins);
    const char *rest = getenv("PYTHONPATH");
    /* An empty entry is the working directory, but an empty variable has no entry. */
    for (bool more = rest && *rest; more;) {
        struct span entry = {rest, strcspn(rest, ":")};
        if (!python_path_is_plugin_directory(entry))
            buffer_printf(list, ":%.*s", SPAN_ARG(entry));
        more = rest[entry.size] == ':';
        rest += entry.size + 1;
    }
    return !list->failed && !strchr(plugins, ':');
}
