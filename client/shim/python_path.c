/* `warmjit run` puts its plug-ins for Triton and CuPy first on PYTHONPATH. A job script may then
 * set that variable afresh, or run a Python that ignores it, and Triton would fail for want of its
 * cache manager. So each process mends the variables before it begins. */
#include <dlfcn.h>
#include <stdlib.h>

#include "common/files.h"
#include "common/programs.h"
#include "common/python_path.h"

/* As far as the first operand, or the value of an option. */
static bool ignores_python_path(char **arguments)
{
    if (!span_starts(path_base(span_of(*arguments)), span_of("python")))
        return false;
    for (arguments++; *arguments && (*arguments)[0] == '-'; arguments++) {
        const char *letters = *arguments + 1;
        if (*letters == '-')
            continue;
        letters += strcspn(letters, "EIcmWX");
        if (*letters == 'E' || *letters == 'I')
            return true;
        if (*letters == 'c' || *letters == 'm')
            return false;
        if (*letters && !letters[1] && arguments[1])
            arguments++;
    }
    return false;
}

static bool put_plugins_first(void)
{
    if (python_path_starts_with_plugins())
        return true;
    Dl_info shim;
    char real[PATH_MAX];
    char plugins[PATH_MAX];
    struct buffer list = {0};
    bool done =
        dladdr(PYTHON_PLUGINS, &shim) && realpath(shim.dli_fname, real) &&
        path_format(plugins, "%.*s" PYTHON_PLUGINS, SPAN_ARG(path_directory(span_of(real)))) &&
        python_path_with_plugins(plugins, &list) && setenv("PYTHONPATH", list.data, 1) == 0;
    buffer_free(&list);
    return done;
}

__attribute__((constructor)) static void keep_plugins_working(int count, char **arguments)
{
    bool serves_triton = span_is(span_of(getenv(TRITON_VARIABLE)), TRITON_MANAGER);
    if (count < 1 || !(serves_triton || getenv(CUPY_VARIABLE)))
        return;
    int saved = errno;
    bool has_plugins = !ignores_python_path(arguments) && put_plugins_first();
    if (serves_triton && !has_plugins)
        unsetenv(TRITON_VARIABLE);
    errno = saved;
}
