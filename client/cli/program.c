#include "client/cli/program.h"

#include <stdlib.h>
#include <unistd.h>

#include "client/cli/complain.h"
#include "client/cli/preload.h"
#include "client/program/executable.h"
#include "client/program/serve.h"
#include "client/program/wrapper.h"
#include "common/files.h"

/* The paths, separated by colons, that warmjit has already started on the way to the real compiler.
 * Such a path may be a link to warmjit or a script that calls warmjit, so starting the path again
 * would loop. */
#define STARTED_VARIABLE "_WARMJIT_PROGRAMS_STARTED"

static bool was_started(const char *path)
{
    for (struct span rest = span_of(getenv(STARTED_VARIABLE)); rest.size;)
        if (span_is(span_cut(&rest, ':'), path))
            return true;
    return false;
}

static void note_started(const char *path)
{
    struct buffer list = {0};
    buffer_printf(&list, "%.*s:%s", SPAN_ARG(span_of(getenv(STARTED_VARIABLE))), path);
    setenv(STARTED_VARIABLE, buffer_span(&list).data, 1);
    buffer_free(&list);
}

static bool is_usable(const char *path)
{
    return access(path, X_OK) == 0 && !was_started(path);
}

/* Looks in the toolkit that each home variable names, and then in the toolkit's default place. */
static bool find_in_toolkit(const struct compiler *compiler, const char *name, char path[PATH_MAX])
{
    for (const char *const *variable = compiler->home_variables; *variable; variable++) {
        const char *home = getenv(*variable);
        if (home && path_format(path, "%s/bin/%s", home, name) && is_usable(path))
            return true;
    }
    return path_format(path, "/%sbin/%s", compiler->usual_homes[0], name) && is_usable(path);
}

bool program_locate(const struct program *program, const char *word, char path[PATH_MAX],
                    struct error *error)
{
    const struct compiler *compiler = program->compiler;
    const char *name = program_command_name(program);
    const char *chosen = setting_text(compiler->library_setting);
    if (strcmp(word, name) == 0 && chosen && !was_started(chosen))
        word = chosen;
    if (strchr(word, '/') && was_started(word))
        return error_set(error, ERROR_INVALID, "%s only leads back to warmjit", word);
    if (executable_find(word, was_started, path))
        return true;
    if (strcmp(word, name) != 0 || !compiler->home_variables)
        return error_errno(error, ERROR_TOOLCHAIN, "cannot run %s", word);
    if (!find_in_toolkit(compiler, name, path))
        return error_set(error, ERROR_TOOLCHAIN,
                         "there is no %s on PATH or in %s; set %s to its path", name,
                         compiler->home_variables[0], setting_name(compiler->library_setting));
    return true;
}

/* Does in this process what the shim would do in the compiler's. Returns only if the file
 * `argv[0]` is to run. */
static void serve_without_exec(const struct program *program, char **argv)
{
    char real[PATH_MAX];
    if (program->wrapper && wrapper_is_hipcc(argv[0]))
        program_serve_hipcc(argv[0], argv + 1);
    else if (realpath(argv[0], real) && executable_takes_preloads(real))
        program_serve(real, argv);
}

int program_run(const struct program *program, char **argv)
{
    static char path[PATH_MAX]; /* outlives the call, because `argv` points here */
    struct error error;
    if (!program_locate(program, argv[0], path, &error)) {
        if (error.kind == ERROR_INVALID)
            return complain_of(&error);
        return complain(EXIT_NOT_FOUND, "%s", error.text);
    }
    if (!settings_check(&error))
        return complain_of(&error);
    note_started(path);
    argv[0] = path;
    if (preload_apply(true, &error))
        serve_without_exec(program, argv);
    else
        complain(EXIT_DONE, "compiling without the daemon: %s", error.text);
    return exec_command(argv);
}
