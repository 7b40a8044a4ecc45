/* `warmjit run` puts warmjit's plug-ins for Triton and CuPy first on PYTHONPATH. A job script may
 * then overwrite PYTHONPATH, or run a Python that ignores the variable, and Triton would fail to
 * import its cache manager. So each process repairs the variables before main(). */
#include <dlfcn.h>
#include <stdlib.h>

#include "common/files.h"
#include "common/programs.h"
#include "common/python_path.h"

/* Whether the command is a Python with -E or -I. Python's own options end at the first operand, or
 * at -c or -m. -W and -X take a value, which may be the next word. */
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

/* The plug-ins lie beside the shim. Returns whether PYTHONPATH now starts with the plug-ins. */
static bool put_plugins_first(void)
{
    if (python_path_starts_with_plugins())
        return true;
    Dl_info shim;
    char real[PATH_MAX];
    char plugins[PATH_MAX];
    /* Any address in the shim would do for dladdr(), and a string constant is at hand. */
    if (!dladdr(PYTHON_PLUGINS, &shim) || !realpath(shim.dli_fname, real) ||
        !path_format(plugins, "%.*s" PYTHON_PLUGINS, SPAN_ARG(path_directory(span_of(real)))))
        return false;
    struct buffer list = {0};
    bool done = python_path_with_plugins(plugins, &list);
    if (done)
        done = setenv("PYTHONPATH", list.data, 1) == 0;
    buffer_free(&list);
    return done;
}

__attribute__((constructor)) static void keep_plugins_working(int count, char **arguments)
{
    bool serves_triton = span_is(span_of(getenv(TRITON_VARIABLE)), TRITON_MANAGER);
    if (count < 1 || !(serves_triton || getenv(CUPY_VARIABLE)))
        return;
    int saved = errno;
    bool has_plugins = false;
    if (!ignores_python_path(arguments))
        has_plugins = put_plugins_first();
    if (serves_triton && !has_plugins)
        unsetenv(TRITON_VARIABLE);
    errno = saved;
}
