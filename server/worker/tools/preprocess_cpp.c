/* The host's cpp, made to find the headers that NVRTC would. The job's directory gets
 *
 *     cpp-N/program/source    the program, alone in its directory
 *     cpp-N/memory/...        the in-memory headers, first on the search path
 *     cpp-N/beside            a link to the directory in the program's name
 *
 * and those prefixes are taken out of all that cpp prints. */
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/files.h"
#include "rewrite/edit.h"
#include "server/base/alloc.h"
#include "server/worker/tools/device_headers.h"
#include "server/worker/tools/preprocess.h"
#include "server/worker/tools/preprocess_child.h"

struct stage {
    const struct request *request;
    struct spans options;  /* with those of NVRTC_APPEND_FLAGS */
    struct span directory; /* of the program's name */
    const char *root, *program, *memory, *beside;
    bool searches_beside;
    bool computes_includes; /* the program has an #include MACRO */
};

static struct span trim_front(struct span text, const char *characters)
{
    while (text.size && strchr(characters, text.data[0]))
        text = span_from(text, 1);
    return text;
}

struct cpp_option cpp_option_next(struct spans options, size_t *index)
{
    static const char *const spellings[][2] = {
        {"-I", "--include-path"},
        {"-D", "--define-macro"},
        {"-U", "--undefine-macro"},
        {"-include", "--pre-include"},
    };
    struct span option = trim_front(options.items[(*index)++], " ");
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        for (size_t j = 0; j < 2; j++) {
            if (!span_starts(option, span_of(spellings[i][j])))
                continue;
            struct span value = span_from(option, strlen(spellings[i][j]));
            if (!value.size && *index < options.count)
                value = options.items[(*index)++];
            return (struct cpp_option){spellings[i][0], trim_front(value, " =")};
        }
    }
    return (struct cpp_option){0};
}

/* NVRTC looks for an in-memory header first, and then beside the file that has the #include. cpp
 * would look beside the copy, so where either has the header, the copy names it in full. */
static struct span redirect_includes(struct stage *stage, struct span text, bool is_program)
{
    struct buffer out = {0};
    struct editor editor = {&out, text};
    struct lexer lexer = lexer_start(text);
    struct stat status;
    for (struct token token, last = {0}; (token = lexer_next(&lexer)).kind != TOKEN_END;
         last = token) {
        stage->computes_includes |= is_program && last.in_directive && token.kind == TOKEN_NAME &&
                                    token_is(&last, "include");
        if (token.kind != TOKEN_HEADER || token.spliced)
            continue;
        struct span name = {token.text.data + 1, token.text.size - 2};
        bool absolute = span_starts(name, span_of("/"));
        bool in_memory = spans_have(stage->request->header_names, name);
        if (in_memory && absolute)
            edit_replace(&editor, &token, &token,
                         xformat("\"%s%.*s\"", stage->memory, SPAN_ARG(name)));
        else if (!in_memory && !absolute && is_program && stage->searches_beside &&
                 token.text.data[0] == '"' &&
                 stat(xformat("%.*s%.*s", SPAN_ARG(stage->directory), SPAN_ARG(name)), &status) ==
                     0 &&
                 !S_ISDIR(status.st_mode))
            edit_replace(&editor, &token, &token,
                         xformat("\"%s%.*s\"", stage->beside, SPAN_ARG(name)));
    }
    edit_finish(&editor);
    return xspan(&out);
}

static bool write_copy(const char *path, struct span text, struct error *error)
{
    return (directory_create(xstring(path_directory(span_of(path)))) && file_replace(path, text)) ||
           error_errno(error, ERROR_HANDBACK, "cannot write %s", path);
}

/* So deep that no header's name can climb out. */
static const char *memory_directory(const char *root, struct spans names)
{
    struct buffer path = {0};
    size_t depth = 0;
    buffer_printf(&path, "%s/memory/", root);
    for (size_t i = 0; i < names.count; i++) {
        size_t climbs = 0;
        for (struct span rest = names.items[i]; rest.size;)
            climbs += span_is(span_cut(&rest, '/'), "..");
        for (; depth < climbs; depth++)
            buffer_printf(&path, "d/");
    }
    return xspan(&path).data;
}

static bool set_stage(struct stage *stage, const char *temporary, struct error *error)
{
    static unsigned runs;
    const struct request *request = stage->request;
    if (!temporary)
        return error_set(error, ERROR_SERVICE,
                         "cpp needs a temporary directory, and none can be made");
    stage->options = request->options;
    for (struct span rest = span_of(getenv("NVRTC_APPEND_FLAGS")); rest.size;)
        spans_add(&stage->options, span_cut(&rest, ' '));
    stage->searches_beside = true;
    for (size_t i = 0; i < stage->options.count; i++)
        stage->searches_beside &= !span_contains(stage->options.items[i], "-no-source-include");
    stage->directory = path_directory(program_name(request));
    stage->root = xformat("%s/cpp-%u", temporary, runs++);
    stage->program = xformat("%s/program/source", stage->root);
    stage->memory = memory_directory(stage->root, request->header_names);
    stage->beside = xformat("%s/beside/", stage->root);

    if (!write_copy(stage->program, redirect_includes(stage, request->source, true), error))
        return false;
    for (size_t i = request->header_names.count; i-- > 0;) /* of two with one name, the first */
        if (!write_copy(xformat("%s%.*s", stage->memory, SPAN_ARG(request->header_names.items[i])),
                        redirect_includes(stage, request->header_texts.items[i], false), error))
            return false;
    const char *from = span_starts(stage->directory, span_of("/")) ? "" : "/proc/self/cwd/";
    return symlink(xformat("%s%.*s", from, SPAN_ARG(stage->directory)),
                   xformat("%s/beside", stage->root)) == 0 ||
           error_errno(error, ERROR_HANDBACK, "cannot write to %s", stage->root);
}

static void add(struct buffer *arguments, const char *argument)
{
    buffer_append(arguments, &argument, sizeof argument);
}

static void add_search(struct buffer *arguments, const struct stage *stage)
{
    if (stage->computes_includes && stage->searches_beside)
        add(arguments, xformat("-iquote%s", stage->beside));
    add(arguments, xformat("-I%s", stage->memory));
    for (size_t i = 0; i < stage->options.count;) {
        struct cpp_option option = cpp_option_next(stage->options, &i);
        if (option.flag && option.value.size) {
            add(arguments, option.flag);
            add(arguments, xstring(option.value));
        }
    }
    add(arguments, stage->program);
    add(arguments, NULL);
}

/* Reads one of cpp's outputs, and puts the caller's names in it: escaped, if `quoted`. */
static struct span read_output(const struct stage *stage, const char *path, bool quoted)
{
    struct buffer name = {0};
    place_quote(&name, program_name(stage->request));
    struct span program = quoted ? xspan(&name) : program_name(stage->request);
    const struct {
        const char *part;
        struct span replacement;
    } names[] = {
        {xformat("include \"%s", stage->beside), span_of("include \"")},
        {stage->beside, path_directory(program)},
        {stage->program, program},
        {stage->memory, span_of("")},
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

/* Exit status 1 stands for a fault in the source, and for much else. */
static bool judge(int status, struct result *result, const char *cpp, struct error *error)
{
    static const char *const shortages[] = {"out of memory", "memory exhausted", "No space left",
                                            "Too many open files", "signal terminated"};
    struct span log = result->log;
    struct span line = span_cut(&log, '\n');
    result->verdict = status ? VERDICT_SOURCE : VERDICT_OK;
    bool unlucky = WIFSIGNALED(status) || WEXITSTATUS(status) > 1;
    for (size_t i = 0; i < COUNT_OF(shortages) && status; i++)
        unlucky |= span_contains(result->log, shortages[i]);
    if (!result->outputs[OUTPUT_TEXT].size && !unlucky)
        return error_set(error, ERROR_SERVICE, "%s cannot preprocess C++ (%.*s); install g++", cpp,
                         SPAN_ARG(line));
    return !unlucky || error_set(error, ERROR_WORKER_LOST, "%s failed: %.*s", cpp, SPAN_ARG(line));
}

bool preprocess_with_cpp(const struct tool_run *run, const struct request *request,
                         struct result *result, struct error *error)
{
    static const char *const fixed[] = {"-xc++",
                                        "-std=gnu++17",
                                        "-undef",
                                        "-nostdinc",
                                        "-dD",
                                        "-dI",
                                        "-w",
                                        "-ftrack-macro-expansion=0",
                                        "-fno-diagnostics-show-caret",
                                        "-U_GNU_SOURCE",
                                        "-U__STDC_UTF_16__",
                                        "-U__STDC_UTF_32__"};
    const char *cpp = child_find("cpp");
    if (!cpp)
        return error_set(
            error, ERROR_SERVICE,
            "expand and wrap need the host's cpp, which is not on the PATH; install g++");
    struct buffer arguments = {0};
    add(&arguments, cpp);
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        add(&arguments, fixed[i]);
    if (!predefined_ask(run, request, &arguments, result, error))
        return false;
    if (result->verdict != VERDICT_OK)
        return true;

    struct stage stage = {.request = request};
    if (!set_stage(&stage, run->plan->temporary, error))
        return false;
    add_search(&arguments, &stage);
    struct child child = {.arguments = (char *const *)(const void *)xspan(&arguments).data,
                          .out = xformat("%s/out", stage.root),
                          .log = xformat("%s/log", stage.root),
                          .alias = span_of(stage.beside),
                          .aliased = stage.directory,
                          .memory = run->host->memory,
                          .traced = run->host->traced};
    int status;
    if (!child_run(&child, &status, error))
        return false;
    result->outputs[OUTPUT_TEXT] = read_output(&stage, child.out, true);
    result->log = read_output(&stage, child.log, false);
    return judge(status, result, cpp, error);
}
