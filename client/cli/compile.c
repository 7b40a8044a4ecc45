/* warmjit compile. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/cli/cli.h"
#include "client/cli/print.h"
#include "client/cli/source.h"
#include "common/clock.h"
#include "common/files.h"
#include "common/units.h"
#include "protocol/result.h"

#include <warmjit/warmjit.h>

enum {
    OPTION_ARCH = 256,
    OPTION_EMIT,
    OPTION_NAME,
    OPTION_EXPRESSION,
    OPTION_HEADER,
    OPTION_TIMEOUT,
    OPTION_JSON
};

/* An option that may come many times, and whose order matters. */
struct repeated {
    int option;
    const char *value;
};

struct invocation {
    const char *file;
    const char *name;
    const char *arch;
    const char *out;
    int emit; /* an output kind, or -1 for the first */
    int timeout;
    bool json;
    struct repeated *repeated;
    size_t repeated_count;
    char **compiler_options; /* ends with NULL */
};

static bool parse_emit(const char *name, int *emit, struct error *error)
{
    for (*emit = 0; *emit < OUTPUT_COUNT; ++*emit)
        if (strcmp(name, output_name((enum output_kind) * emit)) == 0)
            return true;
    return error_set(error, ERROR_INVALID,
                     "--emit is \"%s\"; expected cubin, ptx, ltoir or optixir", name);
}

static bool parse_timeout(const char *text, int *milliseconds, struct error *error)
{
    int64_t timeout;
    if (!units_parse_duration(text, &timeout))
        return error_set(error, ERROR_INVALID,
                         "--timeout is \"%s\"; expected a duration such as 30s or 10m", text);
    *milliseconds = timeout / MILLISECOND > INT_MAX ? INT_MAX : (int)(timeout / MILLISECOND);
    return true;
}

static bool take_option(struct invocation *call, int option, struct error *error)
{
    switch (option) {
    case ARGUMENT_OPERAND:
        if (call->file)
            return error_set(error, ERROR_INVALID, "compile takes one FILE, but got %s and %s",
                             call->file, optarg);
        call->file = optarg;
        return true;
    case OPTION_ARCH:
        call->arch = optarg;
        return true;
    case OPTION_NAME:
        call->name = optarg;
        return true;
    case 'o':
        call->out = optarg;
        return true;
    case OPTION_JSON:
        call->json = true;
        return true;
    case OPTION_EMIT:
        return parse_emit(optarg, &call->emit, error);
    case OPTION_TIMEOUT:
        return parse_timeout(optarg, &call->timeout, error);
    default:
        call->repeated[call->repeated_count++] = (struct repeated){option, optarg};
        return true;
    }
}

static bool same_file(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static bool parse(struct invocation *call, struct arguments *arguments, struct error *error)
{
    for (int option; (option = arguments_next(arguments)) != ARGUMENT_END;)
        if (!take_option(call, option, error))
            return false;
    call->compiler_options = arguments->items + optind;
    if (!call->file || !call->arch)
        return error_set(error, ERROR_INVALID, "compile needs %s; see 'warmjit compile --help'",
                         call->file ? "a target, such as --arch sm_90" : "a FILE");
    if (call->out && same_file(call->file, call->out))
        return error_set(error, ERROR_INVALID, "-o %s would overwrite the source", call->out);
    if (call->out && call->json && strcmp(call->out, "-") == 0)
        return error_set(error, ERROR_INVALID, "--json and -o - would share standard output");
    return true;
}

static bool add_header(wj_request *request, const char *argument, struct error *error)
{
    const char *equals = strchr(argument, '=');
    if (!equals || equals == argument)
        return error_set(error, ERROR_INVALID, "--header is \"%s\"; expected NAME=FILE", argument);
    struct buffer name = {0};
    struct buffer text = {0};
    bool read = source_read(equals + 1, &text, error);
    buffer_append(&name, argument, (size_t)(equals - argument));
    if (read)
        wj_request_add_header(request, name.data, buffer_span(&text).data);
    buffer_free(&name);
    buffer_free(&text);
    return read;
}

static bool describe(wj_request *request, const struct invocation *call, struct error *error)
{
    wj_request_set_arch(request, call->arch);
    if (call->emit >= 0)
        wj_request_add_output(request, (wj_output)call->emit);
    for (size_t i = 0; i < call->repeated_count; i++) {
        const char *value = call->repeated[i].value;
        if (call->repeated[i].option == 'I')
            wj_request_add_include_path(request, value);
        else if (call->repeated[i].option == 'D')
            wj_request_add_define(request, value, NULL);
        else if (call->repeated[i].option == OPTION_EXPRESSION)
            wj_request_add_name_expression(request, value);
        else if (!add_header(request, value, error))
            return false;
    }
    for (char **option = call->compiler_options; *option; option++)
        wj_request_add_option(request, *option);
    return true;
}

static void print_report(const struct invocation *call, const wj_result *result, int status)
{
    json_t *lowered = json_object();
    for (size_t i = 0, index = 0; i < call->repeated_count; i++) {
        if (call->repeated[i].option != OPTION_EXPRESSION)
            continue;
        const char *name = wj_result_lowered_name(result, index++);
        json_t *expression = json_of_text(span_of(call->repeated[i].value));
        if (name)
            json_object_set_new(lowered, json_string_value(expression),
                                json_of_text(span_of(name)));
        json_decref(expression);
    }
    print_json(json_pack("{s:b, s:s, s:o, s:o, s:o, s:f}", "ok", status == EXIT_DONE, "cache",
                         outcome_name((enum outcome)wj_result_cache(result)), "log",
                         json_of_text(span_of(wj_result_log(result))), "lowered", lowered,
                         "message", json_of_text(span_of(wj_result_message(result))),
                         "compile_seconds", wj_result_compile_seconds(result)));
}

static int write_output(const struct invocation *call, const wj_result *result)
{
    struct span code;
    code.data = wj_result_code(result, &code.size);
    if (!code.data && (call->out || call->emit >= 0))
        return complain(EXIT_USAGE, "the compiler makes no %s for %s with these options",
                        call->emit >= 0 ? output_name((enum output_kind)call->emit) : "code",
                        call->arch);
    if (!call->out)
        return EXIT_DONE;
    if (code.data == wj_result_output(result, WJ_OUTPUT_PTX, NULL))
        code.size--; /* a text file does not end with a NUL */
    if (strcmp(call->out, "-") == 0 ? file_write_fd(STDOUT_FILENO, code)
                                    : file_replace(call->out, code))
        return EXIT_DONE;
    return complain(EXIT_USAGE, "cannot write %s: %s", call->out, strerror(errno));
}

static int report(const struct invocation *call, const wj_result *result)
{
    const char *log = wj_result_log(result);
    const char *message = wj_result_message(result);
    if (*wj_result_warning(result))
        complain(EXIT_DONE, "compiling without the daemon: %s", wj_result_warning(result));
    /* For an unknown target, the message says all that the log does, and more. */
    bool logged = *log && !span_starts(span_of(message), span_of("unknown target"));
    if (logged)
        fputs(log, stderr);
    wj_status status = wj_result_status(result);
    if (status == WJ_OK)
        return write_output(call, result);
    enum exit_status failure = status == WJ_ERROR_COMPILE ? EXIT_SOURCE
                               : status == WJ_ERROR_USAGE ? EXIT_USAGE
                                                          : EXIT_SERVICE;
    return logged ? (int)failure : complain(failure, "%s", message);
}

static int run_compile(struct arguments *arguments)
{
    struct invocation call = {.emit = -1, .timeout = WJ_FOREVER};
    struct buffer source = {0};
    struct error error = {ERROR_SERVICE, "out of memory"};
    wj_request *request = NULL;
    call.repeated = calloc((size_t)arguments->count, sizeof *call.repeated);
    bool ready =
        call.repeated && parse(&call, arguments, &error) && source_read(call.file, &source, &error);
    if (ready) {
        request = wj_request_new(call.name ? call.name : call.file, buffer_span(&source).data);
        ready = describe(request, &call, &error);
    }
    buffer_free(&source);
    wj_result *result = ready ? wj_compile(request, call.timeout) : NULL;
    int status = ready ? report(&call, result) : complain_of(&error);
    if (ready && call.json)
        print_report(&call, result, status);
    wj_result_free(result);
    wj_request_free(request);
    free(call.repeated);
    return status;
}

const struct command command_compile = {
    .name = "compile",
    .summary = "Compile a kernel, or fetch it from the cache",
    .help = "compile FILE --arch TARGET [-o OUT] [OPTION]... [-- COMPILER OPTION...]\n\n"
            "Compiles FILE, or standard input if FILE is -, with NVRTC. FILE, as typed, is the\n"
            "program's name. The compiler's log goes to standard error.\n\n"
            "  --arch TARGET        such as sm_90 or compute_90\n"
            "  -o OUT               where to write the code, - for standard output; without this,\n"
            "                       the kernel is only cached\n"
            "  --emit KIND          cubin, ptx, ltoir or optixir; the default is cubin for sm_*\n"
            "                       and ptx for compute_*\n"
            "  -I DIR               search DIR for headers\n"
            "  -D NAME[=VALUE]      define a macro\n"
            "  --name-expr EXPR     instantiate EXPR, such as 'scale<float>'; --json gives its\n"
            "                       lowered name\n"
            "  --header NAME=FILE   pass FILE's text as the in-memory header NAME\n"
            "  --name NAME          name the program this instead\n"
            "  --timeout DURATION   give up after this long, such as 30s\n"
            "  --json               print ok, cache, log, lowered, message and compile_seconds\n",
    .short_options = "o:I:D:",
    .options = (const struct option[]){{"arch", required_argument, NULL, OPTION_ARCH},
                                       {"emit", required_argument, NULL, OPTION_EMIT},
                                       {"name-expr", required_argument, NULL, OPTION_EXPRESSION},
                                       {"header", required_argument, NULL, OPTION_HEADER},
                                       {"name", required_argument, NULL, OPTION_NAME},
                                       {"timeout", required_argument, NULL, OPTION_TIMEOUT},
                                       {"json", no_argument, NULL, OPTION_JSON},
                                       {0}},
    .run = run_compile,
};
