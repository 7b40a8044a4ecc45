#include "server/worker/tools/preprocess_hiprtc.h"

#include "rewrite/edit.h"
#include "server/base/alloc.h"
#include "server/worker/tools/request_edit.h"
#include "server/worker/trace/comgr_directory.h"

static struct span replace(struct span text, const char *part, struct span replacement)
{
    struct buffer out = {0};
    buffer_append_replacing(&out, text, part, replacement);
    return xspan(&out);
}

/* comgr copies the program to /tmp/comgr-XXXXXX/input, and in-memory headers to include. */
static struct span hide_copies(struct span text, struct span name)
{
    const char *stem = COMGR_ROOT "/comgr-";
    const char *found = text.size ? memmem(text.data, text.size, stem, strlen(stem)) : NULL;
    if (!found)
        return text;
    struct span rest = span_from(text, (size_t)(found - text.data) + strlen(stem));
    struct span random_part = span_cut(&rest, '/');
    char *directory = xformat("%s%.*s", stem, SPAN_ARG(random_part));
    text = replace(text, xformat("%s/input/", directory),
                   span_of(span_starts(name, span_of("/")) ? "/" : ""));
    return replace(text, xformat("%s/include/", directory), span_of(""));
}

/* Clang does not count the newlines that it prints within a raw string, and so prints as many again
 * before the next line of code. */
static struct span drop_repeated_newlines(struct span text)
{
    if (!span_contains(text, "R\""))
        return text;
    struct buffer out = {0};
    struct editor editor = {&out, text};
    struct lexer lexer = lexer_start(text);
    unsigned repeated = 0, line = lexer.line;
    const char *end = text.data; /* of the token before, which is on `line` */
    for (struct token token; (token = lexer_next(&lexer)).kind != TOKEN_END; line = lexer.line) {
        if (repeated && token.line > line) {
            edit_copy(&editor, end);
            for (; repeated && span_starts(editor.rest, span_of("\n\n")); repeated--)
                editor.rest = span_from(editor.rest, 1);
            repeated = 0;
        }
        repeated += token.kind == TOKEN_STRING ? lexer.line - token.line : 0;
        end = lexer.at;
    }
    edit_finish(&editor);
    return xspan(&out);
}

/* Under -fgpu-rdc, hiprtc hands over whatever Clang has written, taking it for bitcode. */
bool preprocess_with_hiprtc(const struct tool_run *run, const struct request *request,
                            struct result *result, struct error *error)
{
    static const char *const options[] = {"-fgpu-rdc", "-w",  "-Xclang", "-E",
                                          "-Xclang",   "-dD", "-Xclang", "-dI"};
    struct request own = *request;
    own.name_expressions.count = 0;
    own.source = own.source.size ? own.source : span_of("\n");
    for (size_t i = 0; i < COUNT_OF(options); i++)
        spans_add(&own.options, span_of(options[i]));
    struct compile_plan plan = {.request = &own, .temporary = run->plan->temporary};
    if (!run->host->backend->compile(&plan, result, error))
        return false;
    result->outputs[OUTPUT_TEXT] =
        drop_repeated_newlines(hide_copies(result->outputs[OUTPUT_BITCODE], own.name));
    result->log = hide_copies(result->log, own.name);
    return true;
}
