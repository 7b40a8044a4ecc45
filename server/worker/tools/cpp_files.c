#include "server/worker/tools/cpp_files.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/files.h"
#include "rewrite/edit.h"
#include "rewrite/linemarks.h"
#include "server/base/alloc.h"
#include "server/worker/tools/cpp_option.h"
#include "server/worker/tools/request_edit.h"

/* Returns whether `name` is a file in the real program's directory. */
static bool is_beside_program(const struct cpp_files *files, struct span name)
{
    struct stat status;
    char *path = xformat("%.*s%.*s", SPAN_ARG(files->program_directory), SPAN_ARG(name));
    return stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
}

/* Returns `text` with some #include lines changed. NVRTC looks first for an in-memory header,
 * and then beside the file that has the #include. cpp would look beside the copy instead. So an
 * absolute name of an in-memory header, and a name that is found beside the real program, are
 * replaced by a full path for cpp. */
static struct span redirect_includes(struct cpp_files *files, struct span text, bool is_program)
{
    struct buffer out = {0};
    struct editor editor = {&out, text};
    struct lexer lexer = lexer_start(text);
    for (struct token token, last = {0}; (token = lexer_next(&lexer)).kind != TOKEN_END;
         last = token) {
        if (is_program && last.in_directive && token.kind == TOKEN_NAME &&
            token_is(&last, "include"))
            files->computes_includes = true;
        if (token.kind != TOKEN_HEADER || token.spliced)
            continue;
        struct span name = {token.text.data + 1, token.text.size - 2};
        bool absolute = span_starts(name, span_of("/"));
        bool in_memory = spans_have(files->request->header_names, name);
        if (in_memory && absolute)
            edit_replace(&editor, &token, &token,
                         xformat("\"%s%.*s\"", files->memory, SPAN_ARG(name)));
        else if (!in_memory && !absolute && is_program && files->searches_beside &&
                 token.text.data[0] == '"' && is_beside_program(files, name))
            edit_replace(&editor, &token, &token,
                         xformat("\"%s%.*s\"", files->beside, SPAN_ARG(name)));
    }
    edit_finish(&editor);
    return xspan(&out);
}

static bool write_copy(const char *path, struct span text, struct error *error)
{
    if (!directory_create(xstring(path_directory(span_of(path)))) || !file_replace(path, text))
        return error_errno(error, ERROR_HANDBACK, "cannot write %s", path);
    return true;
}

/* Returns the directory for the in-memory headers, nested so deeply that the ".." components of
 * the headers' `names` cannot lead out of cpp-N/memory. */
static const char *memory_directory(const char *root, struct spans names)
{
    struct buffer path = {0};
    size_t depth = 0;
    buffer_printf(&path, "%s/memory/", root);
    for (size_t i = 0; i < names.count; i++) {
        size_t levels_up = 0;
        for (struct span rest = names.items[i]; rest.size;)
            if (span_is(span_cut(&rest, '/'), ".."))
                levels_up++;
        for (; depth < levels_up; depth++)
            buffer_printf(&path, "d/");
    }
    return xspan(&path).data;
}

bool cpp_files_write(struct cpp_files *files, const struct request *request, const char *temporary,
                     struct error *error)
{
    static unsigned runs;
    *files = (struct cpp_files){.request = request};
    if (!temporary)
        return error_set(error, ERROR_SERVICE,
                         "cpp needs a temporary directory, and none can be made");
    files->options = request->options;
    for (struct span rest = span_of(getenv("NVRTC_APPEND_FLAGS")); rest.size;)
        spans_add(&files->options, span_cut(&rest, ' '));
    files->searches_beside = true;
    for (size_t i = 0; i < files->options.count; i++)
        if (span_contains(files->options.items[i], "-no-source-include"))
            files->searches_beside = false;
    files->program_directory = path_directory(program_name(request));
    files->root = xformat("%s/cpp-%u", temporary, runs++);
    files->program = xformat("%s/program/source", files->root);
    files->memory = memory_directory(files->root, request->header_names);
    files->beside = xformat("%s/beside/", files->root);

    if (!write_copy(files->program, redirect_includes(files, request->source, true), error))
        return false;
    /* Backwards, so that the first of two headers with the same name wins. */
    for (size_t i = request->header_names.count; i-- > 0;)
        if (!write_copy(xformat("%s%.*s", files->memory, SPAN_ARG(request->header_names.items[i])),
                        redirect_includes(files, request->header_texts.items[i], false), error))
            return false;
    char *target = xstring(files->program_directory);
    if (target[0] != '/')
        target = xformat("/proc/self/cwd/%s", target);
    if (symlink(target, xformat("%s/beside", files->root)) != 0)
        return error_errno(error, ERROR_HANDBACK, "cannot write to %s", files->root);
    return true;
}

void cpp_files_add_arguments(const struct cpp_files *files, struct string_list *arguments)
{
    if (files->computes_includes && files->searches_beside)
        XARRAY_PUSH(arguments, xformat("-iquote%s", files->beside));
    XARRAY_PUSH(arguments, xformat("-I%s", files->memory));
    for (size_t i = 0; i < files->options.count;) {
        struct cpp_option option = cpp_option_next(files->options, &i);
        if (option.flag && option.value.size) {
            XARRAY_PUSH(arguments, option.flag);
            XARRAY_PUSH(arguments, xstring(option.value));
        }
    }
    XARRAY_PUSH(arguments, files->program);
}

struct span cpp_files_read_output(const struct cpp_files *files, const char *path, bool quoted)
{
    struct span program = program_name(files->request);
    if (quoted) {
        struct buffer name = {0};
        place_quote(&name, program);
        program = xspan(&name);
    }
    const struct {
        const char *part;
        struct span replacement;
    } names[] = {
        {xformat("include \"%s", files->beside), span_of("include \"")},
        {files->beside, path_directory(program)},
        {files->program, program},
        {files->memory, span_of("")},
    };
    struct buffer text = {0};
    file_read(path, &text);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct buffer next = {0};
        buffer_append_replacing(&next, xspan(&text), names[i].part, names[i].replacement);
        buffer_free(&text);
        text = next;
    }
    return xspan(&text);
}
