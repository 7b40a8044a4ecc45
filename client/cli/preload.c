#include "client/cli/preload.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/files.h"
#include "common/hash.h"
#include "common/places.h"
#include "common/programs.h"
#include "common/python_path.h"
#include "common/settings.h"
#include "common/skip.h"

/* Finds a path to the shim for LD_PRELOAD. That variable is split at spaces and colons and has no
 * quoting, so a path with either character is replaced by a link in the runtime directory. */
static bool find_shim(char path[PATH_MAX], struct error *error)
{
    char runtime[PATH_MAX];
    char link[PATH_MAX];
    if (!programs_library(SHIM_LIBRARY, path, error))
        return false;
    if (!strpbrk(path, " :"))
        return true;
    if (!places_runtime(runtime, error))
        return false;
    path_format(link, "%s/%016" PRIx64 "-" SHIM_LIBRARY, runtime,
                hash_bytes(HASH_SEED, span_of(path)));
    if (symlink(path, link) != 0 && errno != EEXIST)
        return error_errno(error, ERROR_SERVICE, "cannot create %s", link);
    return path_format(path, "%s", link);
}

/* Builds the value of LD_PRELOAD. The shim goes last, so that a preloaded profiler still sees the
 * program's calls. */
static bool preload_list(struct buffer *list, struct error *error)
{
    char shim[PATH_MAX];
    if (!find_shim(shim, error))
        return false;
    const char *others = getenv("LD_PRELOAD");
    if (others && strstr(others, SHIM_LIBRARY))
        buffer_printf(list, "%s", others);
    else if (others && *others)
        buffer_printf(list, "%s:%s", others, shim);
    else
        buffer_printf(list, "%s", shim);
    if (list->failed)
        return error_set(error, ERROR_SERVICE, "out of memory");
    return true;
}

static void add_variable(struct variables *variables, const char *name, const char *value)
{
    variables->items[variables->count++] = (struct variable){name, value};
}

/* Finds a path to the plug-ins for PYTHONPATH. That variable has no quoting either, so a path with
 * a colon is replaced by a path through a link, with the same ending. */
static bool find_python_plugins(char path[PATH_MAX])
{
    char runtime[PATH_MAX];
    char link[PATH_MAX];
    struct error ignored;
    if (!programs_library(PYTHON_PLUGINS, path, &ignored))
        return false;
    if (!strchr(path, ':'))
        return true;
    if (!python_path_is_plugin_directory(span_of(path)) || !places_runtime(runtime, &ignored))
        return false;
    path[strlen(path) - strlen(PYTHON_PLUGINS)] = '\0';
    path_format(link, "%s/%016" PRIx64 "-lib", runtime, hash_bytes(HASH_SEED, span_of(path)));
    if (symlink(path, link) != 0 && errno != EEXIST)
        return false;
    return path_format(path, "%s/" PYTHON_PLUGINS, link);
}

static void add_python_plugins(struct variables *variables)
{
    char plugins[PATH_MAX];
    struct buffer *list = &variables->python_path;
    if (!find_python_plugins(plugins) || !python_path_with_plugins(plugins, list))
        return;
    add_variable(variables, "PYTHONPATH", list->data);
    add_variable(variables, PLUGINS_VARIABLE, "1");
}

bool preload_choose(struct variables *variables, bool keep_caches, struct error *error)
{
    if (!skip_check(error) || !preload_list(&variables->preloads, error))
        return false;
    add_variable(variables, "LD_PRELOAD", variables->preloads.data);
    if (!keep_caches)
        add_python_plugins(variables);
    else if (getenv(PLUGINS_VARIABLE)) /* set by an enclosing `warmjit run` */
        add_variable(variables, PLUGINS_VARIABLE, "0");
    return true;
}

static bool is_shim(struct span entry)
{
    return span_contains(path_base(entry), SHIM_LIBRARY);
}

/* Adds the variable `name`, a list whose entries end at any of the `separators`, without the
 * entries that `is_warmjits` picks. `kept` holds the value. Adds nothing if no entry is picked. */
static void add_without(struct variables *variables, const char *name, const char *separators,
                        bool (*is_warmjits)(struct span entry), struct buffer *kept)
{
    bool has_removed = false;
    bool has_kept = false;
    const char *rest = getenv(name);
    for (bool more = rest; more;) {
        struct span entry = {rest, strcspn(rest, separators)};
        if (is_warmjits(entry)) {
            has_removed = true;
        } else {
            if (has_kept)
                buffer_append(kept, rest - 1, 1); /* the separator before the entry */
            buffer_append(kept, entry.data, entry.size);
            has_kept = true;
        }
        more = rest[entry.size];
        rest += entry.size + 1;
    }
    if (has_removed && has_kept)
        add_variable(variables, name, buffer_span(kept).data);
    else if (has_removed)
        add_variable(variables, name, NULL);
}

bool preload_choose_removal(struct variables *variables, struct error *error)
{
    add_without(variables, "LD_PRELOAD", ": ", is_shim, &variables->preloads);
    add_without(variables, "PYTHONPATH", ":", python_path_is_plugin_directory,
                &variables->python_path);
    add_variable(variables, PLUGINS_VARIABLE, NULL);
    if (variables->preloads.failed || variables->python_path.failed)
        return error_set(error, ERROR_SERVICE, "out of memory");
    return true;
}

void preload_free(struct variables *variables)
{
    buffer_free(&variables->preloads);
    buffer_free(&variables->python_path);
}

bool preload_apply(bool keep_caches, struct error *error)
{
    struct variables variables = {0};
    if (!settings_anchor(error))
        return false;
    bool chosen = preload_choose(&variables, keep_caches, error);
    for (size_t i = 0; i < variables.count; i++)
        setenv(variables.items[i].name, variables.items[i].value, 1);
    preload_free(&variables);
    return chosen;
}

int exec_command(char **command)
{
    execvp(command[0], command);
    int cause = errno;
    complain(EXIT_USAGE, "cannot run %s: %s", command[0], strerror(cause));
    if (cause == ENOENT)
        return EXIT_NOT_FOUND;
    return EXIT_CANNOT_RUN;
}
