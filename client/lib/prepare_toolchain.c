#include "client/lib/prepare_toolchain.h"

#include <stdlib.h>
#include <unistd.h>

#include "client/lib/result.h"
#include "common/paths.h"

static int compare_texts(const void *a, const void *b)
{
    return strcmp(((const struct span *)a)->data, ((const struct span *)b)->data);
}

/* If `variable` ("NAME=value") is a search path, replaces with /dev/null each directory that this
 * process may not enter. The caller's compiler would skip such a directory. The daemon could not
 * tell that case from a directory that is closed only to the daemon. */
static bool hide_closed_directories(struct preparation *preparation, struct span *variable)
{
    static const char *const lists[] = {"PATH", "LD_LIBRARY_PATH", "LIBRARY_PATH", "COMPILER_PATH"};
    struct span rest = *variable;
    struct span name = span_cut(&rest, '=');
    if (span_index(name, lists, COUNT_OF(lists)) == COUNT_OF(lists))
        return true;
    while (rest.size) {
        char path[PATH_MAX];
        struct span directory = span_cut(&rest, ':');
        if (!path_format(path, "%.*s/.", SPAN_ARG(directory)) || access(path, F_OK) == 0 ||
            (errno != EACCES && errno != ELOOP))
            continue;
        size_t start = (size_t)(directory.data - variable->data);
        struct span before = {variable->data, start};
        struct span after = span_from(*variable, start + directory.size);
        if (!preparation_join(preparation, JOINED(before, span_of("/dev/null"), after), variable))
            return false;
        rest = span_from(*variable, variable->size - rest.size);
    }
    return true;
}

static bool add_variable(struct preparation *preparation, struct spans *list, struct span variable)
{
    if (!hide_closed_directories(preparation, &variable))
        return false;
    return preparation_add(preparation, list, variable);
}

/* Whether `variables` gives a value to the variable that `entry`, a "NAME=value", sets. */
static bool is_given(struct spans variables, const char *entry)
{
    struct span name = {entry, strcspn(entry, "=") + 1};
    for (size_t i = 0; i < variables.count; i++)
        if (span_starts(variables.items[i], name))
            return true;
    return false;
}

/* Adds to the variables already in `spec` every other variable of this process that the compiler
 * reads, and sorts the list. */
static bool gather_variables(struct preparation *preparation, struct toolchain_spec *spec)
{
    struct spans *list = &spec->environment;
    struct spans given = *list;
    *list = (struct spans){0};
    for (size_t i = 0; i < given.count; i++)
        if (!add_variable(preparation, list, given.items[i]))
            return false;
    for (char **entry = environ; entry && *entry; entry++)
        if (compiler_reads_variable(spec->compiler, *entry) && !is_given(given, *entry) &&
            !add_variable(preparation, list, span_of(*entry)))
            return false;
    if (list->count)
        qsort(list->items, list->count, sizeof *list->items, compare_texts);
    return true;
}

bool prepare_toolchain(struct preparation *preparation, struct found_library *found,
                       struct toolchain_spec *spec)
{
    if (spec->compiler->runner->searches_for_library) {
        if (!find_library(spec->compiler, spec->library.data, found, preparation->error)) {
            result_advise(spec->compiler, preparation->error);
            return false;
        }
        spec->loader_path = span_of(getenv("LD_LIBRARY_PATH"));
        if (!preparation_join(preparation, JOINED(span_of(found->path)), &spec->library))
            return false;
    }
    return gather_variables(preparation, spec);
}
