#include "client/cli/invocation.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "client/cli/source.h"
#include "common/clock.h"
#include "common/files.h"
#include "common/units.h"
#include "protocol/request.h"

static bool parse_emit(const char *name, int *emit, struct error *error)
{
    for (*emit = 0; *emit < OUTPUT_TEXT; ++*emit)
        if (strcmp(name, output_name((enum output_kind) * emit)) == 0)
            return true;
    return error_set(error, ERROR_INVALID,
                     "--emit is \"%s\"; expected cubin, ptx, ltoir, optixir, hsaco or bitcode",
                     name);
}

static bool parse_timeout(const char *text, int *milliseconds, struct error *error)
{
    int64_t timeout;
    if (!units_parse_duration(text, &timeout))
        return error_set(error, ERROR_INVALID,
                         "--timeout is \"%s\"; expected a duration such as 30s or 10m", text);
    if (timeout / MILLISECOND > INT_MAX)
        *milliseconds = INT_MAX;
    else
        *milliseconds = (int)(timeout / MILLISECOND);
    return true;
}

/* Stores one result of arguments_next() in `call`. */
static bool take_option(struct invocation *call, int option, struct error *error)
{
    if (option > OPTION_VIEW) {
        call->view = (wj_view)(option - OPTION_VIEW);
        return true;
    }
    switch (option) {
    case ARGUMENT_REFUSED:
        return false;
    case OPTION_ARCH:
        call->arch = optarg;
        return true;
    case OPTION_COMPILER:
        call->compiler = optarg;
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
    case OPTION_LTO:
        call->lto = true;
        return true;
    case OPTION_EMIT:
        return parse_emit(optarg, &call->emit, error);
    case OPTION_TIMEOUT:
        return parse_timeout(optarg, &call->timeout, error);
    default:
        call->items[call->item_count++] = (struct item){option, optarg};
        if (option == ARGUMENT_OPERAND)
            call->operand_count++;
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

/* Fills in `call`, and checks that the options make sense together. */
static bool parse_arguments(struct invocation *call, struct arguments *arguments,
                            struct error *error)
{
    const char *command = arguments->command->name;
    for (int option; (option = arguments_next(arguments)) != ARGUMENT_END;)
        if (!take_option(call, option, error))
            return false;
    call->rest = arguments->items + optind;
    if (!call->operand_count || (!call->arch && !call->view))
        return error_set(error, ERROR_INVALID, "%s needs %s; see 'warmjit %s --help'", command,
                         call->operand_count ? "a target, such as --arch sm_90" : "a FILE",
                         command);
    for (size_t i = 0; i < call->item_count && call->out; i++)
        if (call->items[i].option == ARGUMENT_OPERAND && same_file(call->items[i].value, call->out))
            return error_set(error, ERROR_INVALID, "-o %s would overwrite the source", call->out);
    if (call->out && call->json && strcmp(call->out, "-") == 0)
        return error_set(error, ERROR_INVALID, "--json and -o - would share standard output");
    return true;
}

/* Reads the file of a --header NAME=FILE option, and adds the text as an in-memory header. */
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

/* Adds the directory of `file` to the include path. hiprtc compiles a copy of the source, and so
 * misses the headers that lie beside the original. The directory is searched last, so a source that
 * hiprtc could compile anyway is not affected. */
static void search_beside(wj_request *request, const char *file)
{
    char option[PATH_MAX];
    struct span directory = path_directory(span_of(file));
    if (!directory.size)
        directory = span_of(".");
    if (path_format(option, "-idirafter%.*s", SPAN_ARG(directory)))
        wj_request_add_option(request, option);
}

wj_request *invocation_compile(const struct invocation *call, const char *file, struct span text,
                               bool with_expressions, struct error *error)
{
    wj_request *request = wj_request_new(call->name ? call->name : file, text.data);
    if (!request) {
        error_set(error, ERROR_SERVICE, "out of memory");
        return NULL;
    }
    bool ok = true;
    for (const struct item *item = call->items; item < call->items + call->item_count && ok;
         item++) {
        if (item->option == 'I')
            wj_request_add_include_path(request, item->value);
        else if (item->option == 'D')
            wj_request_add_define(request, item->value, NULL);
        else if (item->option == OPTION_COMPILER_OPTION)
            wj_request_add_option(request, item->value);
        else if (item->option == OPTION_EXPRESSION && with_expressions)
            wj_request_add_name_expression(request, item->value);
        else if (item->option == OPTION_HEADER)
            ok = add_header(request, item->value, error);
        else if (item->option >= OPTION_TOOL && item->option < OPTION_TOOL + TOOL_COUNT)
            wj_request_add_tool(request, (wj_tool)(item->option - OPTION_TOOL));
    }
    if (call->arch && compiler_for_target(call->arch) == &hiprtc_compiler &&
        (span_contains(text, "include \"") || span_contains(text, "include\"")))
        search_beside(request, file);
    if (ok)
        return request;
    wj_request_free(request);
    return NULL;
}

wj_request *invocation_read_view(struct invocation *call, struct arguments *arguments,
                                 request_maker *make, wj_view view, struct error *error)
{
    *call = (struct invocation){.emit = -1, .view = view, .timeout = WJ_FOREVER};
    if (view)
        call->out = "-";
    *error = (struct error){ERROR_SERVICE, "out of memory"};
    call->items = calloc((size_t)arguments->count, sizeof *call->items);
    if (!call->items || !parse_arguments(call, arguments, error))
        return NULL;
    wj_request *request = make(call, error);
    if (!request)
        return NULL;
    if (call->compiler)
        wj_request_set_compiler(request, call->compiler);
    if (call->arch)
        wj_request_set_arch(request, call->arch);
    if (call->view)
        wj_request_set_view(request, call->view);
    if (call->emit >= 0)
        wj_request_add_output(request, (wj_output)call->emit);
    for (char **option = call->rest; *option; option++)
        wj_request_add_option(request, *option);
    return request;
}

wj_request *invocation_read(struct invocation *call, struct arguments *arguments,
                            request_maker *make, struct error *error)
{
    return invocation_read_view(call, arguments, make, WJ_VIEW_NONE, error);
}
