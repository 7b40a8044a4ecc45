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
    path_format(link, "%s/%016" PRIx64 ".so", runtime, hash_bytes(HASH_SEED, span_of(path)));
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
    if (others && strstr(others, path_base(span_of(shim)).data))
        buffer_printf(list, "%s", others);
    else if (others && *others)
        buffer_printf(list, "%s:%s", others, shim);
    else
        buffer_printf(list, "%s", shim);
    if (list->failed)
        return error_set(error, ERROR_SERVICE, "out of memory");
    return true;
}

/* A framework asks its own cache before compiling, and the caches below do not notice an edited
 * header. A switch that the user has set is left alone. */
static void turn_off_framework_caches(struct variables *variables)
{
    static const struct variable switches[] = {
        {CUPY_VARIABLE, "1"},
        {"USE_PYTORCH_KERNEL_CACHE", "0"},
    };
    _Static_assert(COUNT_OF(switches) + 3 <= VARIABLE_LIMIT,
                   "LD_PRELOAD, PYTHONPATH and Triton's variable need room too");
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        if (!getenv(switches[i].name))
            variables->items[variables->count++] = switches[i];
}

/* If the user has chosen a cache manager for Triton, that choice stays. */
static void add_python_plugins(struct variables *variables)
{
    char plugins[PATH_MAX];
    struct buffer *list = &variables->python_path;
    if (!programs_library(PYTHON_PLUGINS, plugins, &(struct error){0}) ||
        !python_path_with_plugins(plugins, list))
        return;
    variables->items[variables->count++] = (struct variable){"PYTHONPATH", list->data};
    if (!getenv(TRITON_VARIABLE))
        variables->items[variables->count++] = (struct variable){TRITON_VARIABLE, TRITON_MANAGER};
}

bool preload_choose(struct variables *variables, bool keep_caches, struct error *error)
{
    if (!preload_list(&variables->preloads, error))
        return false;
    variables->items[variables->count++] =
        (struct variable){"LD_PRELOAD", variables->preloads.data};
    bool disabled = false;
    setting_flag(SETTING_DISABLE, &disabled, &(struct error){0});
    if (!keep_caches && !disabled) {
        turn_off_framework_caches(variables);
        add_python_plugins(variables);
    }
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
