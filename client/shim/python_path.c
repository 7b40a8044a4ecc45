/* `warmjit run` names its cache manager to Triton in one variable, and has Python find it by
 * another. A job script may then set PYTHONPATH afresh, or run a Python that ignores it, and Triton
 * would fail for want of the module. So each process makes the two agree before it begins. */
#include <dlfcn.h>
#include <stdlib.h>

#include "common/files.h"
#include "common/programs.h"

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

static bool extend_python_path(void)
{
    const char *others = getenv("PYTHONPATH");
    if (others && strstr(others, "/" PYTHON_PLUGINS))
        return true;
    Dl_info shim;
    char real[PATH_MAX];
    struct buffer list = {0};
    if (!dladdr(PYTHON_PLUGINS, &shim) || !realpath(shim.dli_fname, real))
        return false;
    buffer_printf(&list, "%s%s%.*s" PYTHON_PLUGINS, others ? others : "",
                  others && *others ? ":" : "", SPAN_ARG(path_directory(span_of(real))));
    bool extended = !list.failed && !strchr(real, ':') && setenv("PYTHONPATH", list.data, 1) == 0;
    buffer_free(&list);
    return extended;
}

__attribute__((constructor)) static void keep_triton_working(int count, char **arguments)
{
    int saved = errno;
    if (count > 0 && span_is(span_of(getenv(TRITON_VARIABLE)), TRITON_MANAGER) &&
        (ignores_python_path(arguments) || !extend_python_path()))
        unsetenv(TRITON_VARIABLE);
    errno = saved;
}
