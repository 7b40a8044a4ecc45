#include "client/program/serve.h"

#include <stdlib.h>
#include <unistd.h>

#include "client/lib/account.h"
#include "client/lib/builder.h"
#include "client/lib/file_layer.h"
#include "client/lib/result.h"
#include "client/lib/verify.h"
#include "client/program/delivery.h"
#include "client/program/executable.h"
#include "client/program/request.h"
#include "common/files.h"
#include "common/program_names.h"
#include "common/skip.h"

enum { EXIT_REFUSED = 3 }; /* under WARMJIT_STRICT; the same status as the warmjit command's */

/* This process's command, on its way to the daemon. */
struct invocation {
    const char *real_executable; /* the file that would run */
    char executable[PATH_MAX];   /* the same file, as the command spells the path */
    struct program_command command;
    /* What the next request is to have. */
    struct search_paths search_paths;
    struct spans added_variables; /* entries of `environ` */
    enum source_naming naming;
    struct program_request built;
    struct logged_request logged;
    struct error error; /* why the command is not served */
};

/* A compiler finds its toolkit from argv[0], so the worker must start the compiler by that path. */
static bool find_executable(struct invocation *invocation, const char *argv0)
{
    if (!executable_find(argv0, NULL, invocation->executable) ||
        !paths_are_one_file(invocation->executable, invocation->real_executable))
        return error_set(&invocation->error, ERROR_HANDBACK, "it was started under the name %s",
                         argv0);
    return true;
}

/* `names` are the variables that the compile read and found unset. Notes each that is set in this
 * process, for the next request, and returns whether there was any. */
static bool add_missed_variables(struct invocation *invocation, struct spans names)
{
    bool added = false;
    for (char **entry = environ; *entry; entry++) {
        struct span value = span_of(*entry);
        struct span name = span_cut(&value, '=');
        for (size_t i = 0; i < names.count; i++) {
            if (!span_equal(name, names.items[i]))
                continue;
            arena_add(invocation->command.arena, &invocation->added_variables, span_of(*entry));
            added = true;
        }
    }
    return added;
}

/* A compiler may put a variable's value on a shell's command line. Fails if the shell would expand
 * such a value, because the tracer cannot see which other variables a shell reads. */
static bool check_expansion(struct invocation *invocation, struct spans names)
{
    if (!invocation->command.program->uses_shell)
        return true;
    for (size_t i = 0; i < names.count; i++) {
        char name[PATH_MAX];
        if (!path_copy(name, names.items[i]))
            continue;
        const char *value = getenv(name);
        if (value && strpbrk(value, "$`"))
            return error_set(&invocation->error, ERROR_HANDBACK,
                             "a shell would expand the value of %s", name);
    }
    return true;
}

/* Returns whether `result` shows that the request left out something that matters. If so, notes
 * what the next request must have. */
static bool needs_fuller_request(struct invocation *invocation, const wj_result *result)
{
    const struct result *answer = result_answer(result);
    if (!answer)
        return strstr(wj_result_warning(result), STEP_NEVER_REPORTED) &&
               search_paths_keep_all_libraries(&invocation->search_paths);
    bool missed_variable = add_missed_variables(invocation, answer->variables);
    if (search_paths_keep_found(&invocation->search_paths, answer->probes) || missed_variable)
        return true;
    const struct program_request *built = &invocation->built;
    if (answer->withheld && span_is(answer->message, NEEDS_REAL_NAMES)) {
        invocation->naming = NAMING_EXACT;
        return built->naming != NAMING_EXACT;
    }
    if (!invocation->command.program->tracks_paths)
        return false;
    if (built->naming == NAMING_SCRATCH && answer->withheld) {
        invocation->naming = NAMING_MOVABLE;
        return true;
    }
    if (!stand_ins_hide_a_file(&built->stand_ins, answer->probes))
        return false;
    invocation->naming = NAMING_FIXED;
    return true;
}

static bool build_request(struct invocation *invocation)
{
    struct program_request *built = &invocation->built;
    wj_request_free(built->request);
    if (!program_request_build(built, invocation->executable, &invocation->command,
                               &invocation->search_paths, invocation->naming, &invocation->error))
        return false;
    for (size_t i = 0; i < invocation->added_variables.count; i++)
        if (!program_request_add_variable(built, invocation->added_variables.items[i].data))
            return error_set(&invocation->error, ERROR_HANDBACK, "out of memory");
    built->request->verbatim = true;
    built->request->logged = &invocation->logged;
    return true;
}

/* Sends the command to the daemon, and asks again for as long as a result shows that the request
 * left out too much. Returns the result, which the caller frees; or NULL, with `invocation->error`
 * set, if the command cannot be served. */
static wj_result *ask_daemon(struct invocation *invocation)
{
    enum { ROUND_LIMIT = 8 };
    for (int round = 0; round < ROUND_LIMIT; round++) {
        if (!build_request(invocation))
            return NULL;
        wj_result *result = wj_compile(invocation->built.request, WJ_FOREVER);
        const struct result *answer = result_answer(result);
        if (answer && !check_expansion(invocation, answer->variables)) {
            wj_result_free(result);
            return NULL;
        }
        if (!needs_fuller_request(invocation, result))
            return result;
        wj_result_free(result);
    }
    error_set(&invocation->error, ERROR_HANDBACK, "it keeps reading more variables or directories");
    return NULL;
}

/* Returns as ask_daemon() does. */
static wj_result *parse_and_ask(struct invocation *invocation, const struct program *program,
                                char **argv)
{
    bool exact_names = false;
    struct program_command *command = &invocation->command;
    if (!program_command_read(command, program, argv + 1, &invocation->error))
        return NULL;
    if (program->is_step_of_another &&
        program->is_step_of_another(command->source, command->output)) {
        command->compiles = false;
        return NULL;
    }
    if (!file_layer_check(&invocation->error) || !find_executable(invocation, argv[0]) ||
        !setting_flag(SETTING_EXACT_NAMES, &exact_names, &invocation->error))
        return NULL;
    invocation->naming = exact_names ? NAMING_MOVABLE : NAMING_SCRATCH;
    search_paths_read(&invocation->search_paths, &invocation->command);
    return ask_daemon(invocation);
}

/* Whether `result` has a warning that is not to be printed. A failed verification always is. */
static bool is_kept_quiet(const struct invocation *invocation, const wj_result *result)
{
    struct span warning = span_of(wj_result_warning(result));
    return invocation->command.program->is_quiet && warning.size &&
           !span_starts(warning, span_of(VERIFY_FAILED));
}

/* Writes the answer's files and messages, and exits. Returns, with `invocation->error` set, if the
 * answer cannot be used. */
static void deliver_and_exit(struct invocation *invocation, const wj_result *result)
{
    const struct result *answer = result_answer(result);
    if (answer->withheld) {
        error_set(&invocation->error, ERROR_HANDBACK, "%.*s", SPAN_ARG(answer->message));
        return;
    }
    if (!program_deliver(&invocation->command, &invocation->built.stand_ins, answer,
                         &invocation->error))
        return;
    if (is_kept_quiet(invocation, result))
        request_log_served(&invocation->logged, result);
    else
        account_for_answer(&invocation->logged, result);
    _exit(answer->status);
}

/* A link or a query is not counted. */
static void count_bypass(struct invocation *invocation)
{
    const struct program_command *command = &invocation->command;
    if (!command->compiles)
        return;
    struct request request = {.toolchain.compiler = command->program->compiler,
                              .name = command->source};
    if (!request.name.data)
        request.name = span_of(command->program->compiler->name);
    account_for_bypass(&invocation->logged, &request, invocation->error.text);
}

/* Returns only if the real compiler is to run. */
static void serve(struct invocation *invocation, const struct program *program, char **argv)
{
    wj_result *result = parse_and_ask(invocation, program, argv);
    if (!result) {
        count_bypass(invocation);
    } else if (result_answer(result)) {
        deliver_and_exit(invocation, result);
        count_bypass(invocation);
    } else if (is_kept_quiet(invocation, result)) {
        request_log_bypass(&invocation->logged, wj_result_warning(result));
    } else if (!account_for_no_answer(&invocation->logged, result)) {
        _exit(EXIT_REFUSED);
    }
    request_log_end(&invocation->logged, NULL);
    wj_result_free(result);
}

static void serve_unless_skipped(const struct program *program, const char *real_executable,
                                 char **argv)
{
    program = program_for_words(program, argv + 1);
    if (skip_includes(program->skip_name ? program->skip_name : program->compiler->name))
        return;
    struct invocation *invocation = calloc(1, sizeof *invocation);
    if (!invocation)
        return;
    invocation->real_executable = real_executable;
    serve(invocation, program, argv);
    wj_request_free(invocation->built.request);
    program_command_free(&invocation->command);
    free(invocation);
}

void program_serve(const char *executable, char **argv)
{
    struct span file_name = path_base(span_of(executable));
    if (!program_name_of_file(file_name) || getenv(INSIDE_COMPILER_VARIABLE))
        return;
    serve_unless_skipped(program_with_file_name(file_name), executable, argv);
    setenv(INSIDE_COMPILER_VARIABLE, "1", 1);
}

void program_serve_hipcc(const char *path, char **arguments)
{
    if (getenv(INSIDE_COMPILER_VARIABLE) || getenv(INSIDE_WRAPPER_VARIABLE))
        return;
    size_t count = 0;
    while (arguments[count])
        count++;
    /* The words after the first are the command to rehearse. */
    char **argv = calloc(count + 3, sizeof *argv);
    if (argv) {
        argv[0] = argv[1] = (char *)path;
        memcpy(argv + 2, arguments, count * sizeof *argv);
        serve_unless_skipped(program_with_file_name(span_of(HIPCC_NAME)), path, argv);
    }
    free(argv);
    setenv(INSIDE_WRAPPER_VARIABLE, "1", 1);
}
