/* Serving nvcc. The shim is preloaded into nvcc as into any other program, however that was found
 * and started, and runs before its main(). It then either does nvcc's work and exits, or returns
 * and lets nvcc run. */
#include <stdlib.h>
#include <unistd.h>

#include "client/lib/builder.h"
#include "client/lib/result.h"
#include "client/program/delivery.h"
#include "client/program/request.h"
#include "client/shim/account.h"
#include "common/files.h"

enum { EXIT_REFUSED = 3 }; /* under WARMJIT_STRICT, as the command has it */

struct service {
    char program[PATH_MAX];
    struct nvcc_command command;
    struct nvcc_request made;
    struct logged_request logged;
    struct error error;
};

static bool is_nvcc(void)
{
    char path[PATH_MAX];
    ssize_t length = readlink("/proc/self/exe", path, sizeof path);
    return length > 0 && span_is(path_base((struct span){path, (size_t)length}), "nvcc");
}

/* nvcc finds its toolkit from the name that it was started by. */
static bool find_self(const char *name, struct service *service)
{
    return (nvcc_find(name, NULL, service->program) &&
            paths_are_one_file(service->program, "/proc/self/exe")) ||
           error_set(&service->error, ERROR_HANDBACK, "it was started under the name %s", name);
}

/* The compile took each of these to be unset. Returns whether one is set, and adds all that are. */
static bool add_missed_variables(struct service *service, struct spans names)
{
    bool added = false;
    for (char **entry = environ; *entry; entry++) {
        struct span value = span_of(*entry);
        struct span name = span_cut(&value, '=');
        for (size_t i = 0; i < names.count; i++)
            if (span_equal(name, names.items[i]))
                added |= nvcc_request_add_variable(&service->made, *entry);
    }
    return added;
}

/* nvcc may put a variable's value on a shell's command line, and the shell reads other variables
 * where no tracer sees it. */
static bool would_be_expanded(struct service *service, struct spans names)
{
    for (size_t i = 0; i < names.count; i++) {
        char name[PATH_MAX];
        const char *value = path_copy(name, names.items[i]) ? getenv(name) : NULL;
        if (value && strpbrk(value, "$`")) {
            error_set(&service->error, ERROR_HANDBACK, "a shell would expand the value of %s",
                      name);
            return true;
        }
    }
    return false;
}

/* Returns NULL, with an error, for one that the daemon is not to be asked for. */
static wj_result *ask(struct service *service, bool exact_names)
{
    enum { ROUND_LIMIT = 4 };
    if (!nvcc_request_make(&service->made, service->program, &service->command, exact_names,
                           &service->error))
        return NULL;
    wj_request *request = service->made.request;
    request->verbatim = true;
    request->logged = &service->logged;
    for (int round = 0; round < ROUND_LIMIT; round++) {
        wj_result *result = wj_compile(request, WJ_FOREVER);
        const struct result *answer = result_answer(result);
        if (!answer)
            return result;
        if (would_be_expanded(service, answer->variables)) {
            wj_result_free(result);
            return NULL;
        }
        bool asks_again = add_missed_variables(service, answer->variables);
        if (!asks_again && !(answer->withheld && *service->made.scratch))
            return result;
        wj_result_free(result);
        if (!asks_again) {
            wj_request_free(request);
            return ask(service, true);
        }
    }
    error_set(&service->error, ERROR_HANDBACK, "it keeps reading more variables");
    return NULL;
}

/* Returns only if the real nvcc is to run. */
static void serve(struct service *service, char **arguments)
{
    bool exact_names = false;
    wj_result *result = NULL;
    if (nvcc_command_read(&service->command, arguments + 1, &service->error) &&
        find_self(arguments[0], service) &&
        setting_flag(SETTING_EXACT_NAMES, &exact_names, &service->error))
        result = ask(service, exact_names);
    const struct result *answer = result ? result_answer(result) : NULL;
    if (answer && answer->withheld) {
        error_set(&service->error, ERROR_HANDBACK, "%.*s", SPAN_ARG(answer->message));
    } else if (answer &&
               nvcc_deliver(&service->command, service->made.scratch, answer, &service->error)) {
        account_for_answer(&service->logged, result);
        _exit(answer->status);
    }
    struct request request = {.toolchain.compiler = &nvcc_compiler,
                              .name = service->command.source.data ? service->command.source
                                                                   : span_of("nvcc")};
    if (result && !answer) {
        if (!account_for_no_answer(&service->logged, result))
            _exit(EXIT_REFUSED);
    } else if (service->command.compiles) {
        account_for_bypass(&service->logged, &request, service->error.text);
    }
    request_log_end(&service->logged, NULL);
    wj_result_free(result);
}

/* glibc gives a constructor the arguments of main(). */
__attribute__((constructor)) static void serve_if_nvcc(int count, char **arguments)
{
    int saved = errno;
    struct service *service = count > 0 && is_nvcc() ? calloc(1, sizeof *service) : NULL;
    if (service) {
        serve(service, arguments);
        wj_request_free(service->made.request);
        nvcc_command_free(&service->command);
        free(service);
    }
    errno = saved;
}
