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
    struct span file_name = path_base(span_of(path));
    bool is_wrapper = is_hipcc(file_name, argv);
    if ((!is_wrapper && !program_name_of_file(file_name)) || getenv(INSIDE_COMPILER_VARIABLE))
        return;
    const struct shim_core *core = load_core();
    if (core && is_wrapper)
        core->serve_hipcc(path, argv + 1);
    else if (core)
        core->serve_program(path, argv);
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
