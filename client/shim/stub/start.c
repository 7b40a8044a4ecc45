/* What the stub does before main(), in every process. This must stay cheap. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/shim/stub/load_core.h"
#include "client/shim/stub/own_path.h"
#include "common/clock.h"
#include "common/paths.h"
#include "common/program_names.h"
#include "common/programs.h"
#include "common/python_path.h"

static int64_t start_time;

/* For Python: returns when this program started, in nanoseconds since 1970. */
EXPORT int64_t warmjitStartTime(void);
int64_t warmjitStartTime(void)
{
    return start_time;
}

/* `warmjit run` puts the Python plug-ins first on PYTHONPATH, and a job script may then overwrite
 * the variable. Puts the plug-ins back, so that Triton is still served. */
static void restore_python_path(void)
{
    char plugins[PATH_MAX];
    if (!span_is(span_of(getenv(PLUGINS_VARIABLE)), "1") || python_path_starts_with_plugins() ||
        !own_path_beside(PYTHON_PLUGINS, plugins))
        return;
    struct buffer list = {0};
    if (python_path_with_plugins(plugins, &list))
        setenv("PYTHONPATH", list.data, 1);
    buffer_free(&list);
}

/* Lets the core serve the compile that hipcc would start. `path` is hipcc, or the Perl whose first
 * argument is hipcc; `arguments` end with NULL. Returns only if hipcc is to run. The warmjit
 * command calls this function too, and so need not start hipcc. */
EXPORT void warmjitServeHipcc(const char *path, char **arguments);
void warmjitServeHipcc(const char *path, char **arguments)
{
    if (getenv(INSIDE_COMPILER_VARIABLE) || getenv(INSIDE_WRAPPER_VARIABLE))
        return;
    size_t count = 0;
    while (arguments[count])
        count++;
    const struct shim_core *core = load_core();
    char **argv = calloc(count + 3, sizeof *argv);
    if (core && argv) {
        argv[0] = "/proc/self/exe";
        argv[1] = (char *)path;
        memcpy(argv + 2, arguments, count * sizeof *argv);
        core->serve_program(HIPCC_NAME, argv);
    }
    free(argv);
    setenv(INSIDE_WRAPPER_VARIABLE, "1", 1);
}

static bool is_hipcc(struct span file_name, char **argv)
{
    if (span_starts(file_name, span_of("perl")) && argv[1])
        file_name = path_base(span_of(argv[1]));
    return span_is(file_name, HIPCC_NAME);
}

/* If the executable has the name of a compiler, lets the core serve the command. */
static void serve_if_compiler(char **argv)
{
    char path[PATH_MAX];
    ssize_t length = readlink("/proc/self/exe", path, sizeof path - 1);
    if (length <= 0)
        return;
    path[length] = '\0';
    const char *slash = strrchr(path, '/');
    if (slash && is_hipcc(span_of(slash + 1), argv))
        warmjitServeHipcc(path, argv + 1);
    if (!slash || !program_name_of_file(span_of(slash + 1)) || getenv(INSIDE_COMPILER_VARIABLE))
        return;
    const struct shim_core *core = load_core();
    if (core)
        core->serve_program(slash + 1, argv);
    setenv(INSIDE_COMPILER_VARIABLE, "1", 1);
}

/* glibc gives a constructor the arguments of main(). */
__attribute__((constructor)) static void start(int argc, char **argv)
{
    int saved_errno = errno;
    start_time = clock_wall();
    own_path_anchor();
    restore_python_path();
    if (argc > 0)
        serve_if_compiler(argv);
    errno = saved_errno;
}
