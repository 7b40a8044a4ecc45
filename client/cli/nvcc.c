/* warmjit nvcc: runs nvcc with the shim under it, which does the rest; see client/shim/nvcc.c. So
 * it does not matter whether what is found is the real one, or a script or ccache in front of it.
 */
#include "client/cli/nvcc.h"

#include <stdlib.h>
#include <unistd.h>

#include "client/cli/arguments.h"
#include "client/cli/preload.h"
#include "client/program/request.h"
#include "common/files.h"
#include "protocol/compiler.h"

/* Those that are already on the way to the real one, between colons. One of them may be a link to
 * warmjit, or a script that calls it. */
#define PASSED_VARIABLE "_WARMJIT_NVCC_PASSED"

bool nvcc_is_named(const char *word)
{
    return span_starts(path_base(span_of(word)), span_of("nvcc"));
}

static bool is_passed(const char *path)
{
    for (struct span rest = span_of(getenv(PASSED_VARIABLE)); rest.size;)
        if (span_is(span_cut(&rest, ':'), path))
            return true;
    return false;
}

static bool is_usable(const char *path)
{
    return access(path, X_OK) == 0 && !is_passed(path);
}

bool nvcc_locate(const char *word, char path[PATH_MAX], struct error *error)
{
    const char *chosen = setting_text(SETTING_NVCC);
    if (strcmp(word, "nvcc") == 0 && chosen && !is_passed(chosen))
        word = chosen;
    if (strchr(word, '/') && is_passed(word))
        return error_set(error, ERROR_INVALID, "%s only leads back to warmjit", word);
    if (nvcc_find(word, is_passed, path))
        return true;
    if (strcmp(word, "nvcc") != 0)
        return error_errno(error, ERROR_TOOLCHAIN, "cannot run %s", word);
    for (const char *const *name = nvcc_compiler.home_variables; *name; name++)
        if (getenv(*name) && path_format(path, "%s/bin/nvcc", getenv(*name)) && is_usable(path))
            return true;
    return (path_format(path, "/usr/local/cuda/bin/nvcc") && is_usable(path)) ||
           error_set(error, ERROR_TOOLCHAIN,
                     "there is no nvcc on PATH or in CUDA_HOME; set WARMJIT_NVCC to its path");
}

static void note_passed(const char *path)
{
    struct buffer list = {0};
    const char *earlier = getenv(PASSED_VARIABLE);
    buffer_printf(&list, "%s:%s", earlier ? earlier : "", path);
    setenv(PASSED_VARIABLE, buffer_span(&list).data, 1);
    buffer_free(&list);
}

static int run_nvcc(struct arguments *arguments)
{
    char path[PATH_MAX];
    struct error error;
    if (!nvcc_locate(arguments->items[0], path, &error))
        return complain(error.kind == ERROR_INVALID ? EXIT_USAGE : EXIT_NOT_FOUND, "%s",
                        error.text);
    if (!settings_check(&error))
        return complain_of(&error);
    if (!preload_apply(true, &error))
        complain(EXIT_DONE, "compiling without the daemon: %s", error.text);
    note_passed(path);
    arguments->items[0] = path;
    return exec_command(arguments->items);
}

const struct command command_nvcc = {
    .name = "nvcc",
    .summary = "Run nvcc, with its compile served by the daemon",
    .synopsis = "ARGUMENT...",
    .description =
        "Takes nvcc's arguments, and gives nvcc's files, messages and exit status. In place of\n"
        "the word nvcc it takes the path of one, as launcher variables expect. --help is\n"
        "nvcc's too.\n\n"
        "    warmjit nvcc -cubin -arch=sm_90 k.cu\n"
        "    cmake -DCMAKE_CUDA_COMPILER_LAUNCHER=warmjit ..\n",
    .operands = COMPLETE_FILES,
    .run = run_nvcc,
};
