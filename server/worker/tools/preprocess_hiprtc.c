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

/* comgr copies the program to /tmp/comgr-XXXXXX/input, and in-memory headers to
 * /tmp/comgr-XXXXXX/include. Returns `text` without those prefixes. `name` is the program's
 * name. */
static struct span hide_copies(struct span text, struct span name)
{
    const char *stem = COMGR_ROOT "/comgr-";
    if (!text.size)
        return text;
    const char *found = memmem(text.data, text.size, stem, strlen(stem));
    if (!found)
        return text;
    struct span rest = span_from(text, (size_t)(found - text.data) + strlen(stem));
    struct span random_part = span_cut(&rest, '/');
    char *directory = xformat("%s%.*s", stem, SPAN_ARG(random_part));
    text = replace(text, xformat("%s/input/", directory),
                   span_of(span_starts(name, span_of("/")) ? "/" : ""));
    return replace(text, xformat("%s/include/", directory), span_of(""));
}

/* Clang does not count the newlines that it prints inside a raw string, and so prints as many
 * again before the next line of code. Returns `text` without the extra newlines. */
static struct span drop_repeated_newlines(struct span text)
{
    if (!span_contains(text, "R\""))
        return text;
    struct buffer out = {0};
    struct editor editor = {&out, text};
    struct lexer lexer = lexer_start(text);
    unsigned repeated = 0, line = lexer.line;
    const char *end = text.data; /* the end of the previous token, which is on `line` */
    for (struct token token; (token = lexer_next(&lexer)).kind != TOKEN_END; line = lexer.line) {
        if (repeated && token.line > line) {
            edit_copy(&editor, end);
            for (; repeated && span_starts(editor.rest, span_of("\n\n")); repeated--)
                editor.rest = span_from(editor.rest, 1);
            repeated = 0;
        }
        if (token.kind == TOKEN_STRING)
            repeated += lexer.line - token.line;
        end = lexer.at;
    }
    edit_finish(&editor);
    return xspan(&out);
}

/* hiprtc has no option to preprocess. But under -fgpu-rdc it returns whatever Clang has written
 * as if that were bitcode, so Clang is given -E. */
bool preprocess_with_hiprtc(const struct tool_run *run, const struct request *request,
                            struct result *result, struct error *error)
{
    static const char *const options[] = {"-fgpu-rdc", "-w",  "-Xclang", "-E",
                                          "-Xclang",   "-dD", "-Xclang", "-dI"};
    struct request changed = *request;
    changed.name_expressions.count = 0;
    if (!changed.source.size)
        changed.source = span_of("\n");
    for (size_t i = 0; i < COUNT_OF(options); i++)
        spans_add(&changed.options, span_of(options[i]));
    struct compile_plan plan = {.request = &changed, .temporary = run->plan->temporary};
    if (!run->host->backend->compile(&plan, result, error))
        return false;
    result->outputs[OUTPUT_TEXT] =
        drop_repeated_newlines(hide_copies(result->outputs[OUTPUT_BITCODE], changed.name));
    result->log = hide_copies(result->log, changed.name);
    return true;
}
