#include "client/cli/hint.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/cli/arguments.h"
#include "client/cli/print.h"
#include "client/lib/builder.h"
#include "common/files.h"
#include "common/text.h"
#include "rewrite/regions.h"

/* Each trial is a run of the preprocessor. */
enum { TRIAL_LIMIT = 16, SHOWN_LIMIT = 10 };

#define FIRST_LINE "(1): error"

/* What is wrong with a file that starts so, or NULL. */
static const char *encoding_fault(struct span start)
{
    enum byte_order_mark mark = text_find_mark(start);
    if (mark == MARK_UTF8)
        return "starts with a byte order mark, which NVRTC rejects; save it as UTF-8 without one";
    if (mark == MARK_UTF16)
        return "is in UTF-16; save it as UTF-8";
    return NULL;
}

static const char *encoding_fault_in_file(struct span name)
{
    char path[PATH_MAX];
    char start[4];
    int fd = path_format(path, "%.*s", SPAN_ARG(name))
                 ? open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)
                 : -1;
    if (fd < 0)
        return NULL;
    ssize_t size = pread(fd, start, sizeof start, 0); /* which takes nothing from a pipe */
    close(fd);
    return size > 0 ? encoding_fault((struct span){start, (size_t)size}) : NULL;
}

/* NVRTC quotes the line below each message, after two spaces. 11.8 does not. */
void hint_encoding(struct span log)
{
    while (log.size) {
        struct span message = span_cut(&log, '\n');
        const char *place = memmem(message.data, message.size, FIRST_LINE, strlen(FIRST_LINE));
        if (!place)
            continue;
        struct span name = {message.data, (size_t)(place - message.data)};
        const char *fault = span_starts(log, span_of("  ")) ? encoding_fault(span_from(log, 2))
                                                            : encoding_fault_in_file(name);
        if (fault) {
            complain(EXIT_SOURCE, "%.*s %s", SPAN_ARG(name), fault);
            return;
        }
    }
}

char *hint_undefined_name(const wj_result *result)
{
    /* NVRTC's words, and then Clang's. Each is followed by the name and a quote. */
    static const char *const phrases[] = {
        "error: identifier \"", "\" has no member \"", "use of undeclared identifier '",
        "unknown type name '",  "no member named '",   "no template named '",
    };
    const char *log = wj_result_status(result) == WJ_ERROR_COMPILE ? wj_result_log(result) : "";
    const char *first = NULL;
    for (size_t i = 0; i < COUNT_OF(phrases); i++) {
        const char *found = strstr(log, phrases[i]);
        if (found && (!first || found < first))
            first = found + strlen(phrases[i]);
    }
    return first ? strndup(first, strcspn(first, "\"'\n")) : NULL;
}

static struct span text_of(const wj_result *result)
{
    struct span text = {0};
    text.data = wj_result_output(result, WJ_OUTPUT_TEXT, &text.size);
    return text;
}

static size_t count_mentions(const wj_result *expanded, const char *name)
{
    size_t count = 0;
    struct span text = text_of(expanded);
    struct lexer lexer = lexer_start(text.data ? text : span_of(""));
    for (struct token token; (token = lexer_next(&lexer)).kind != TOKEN_END;)
        count += token_is(&token, name);
    return count;
}

/* How often the preprocessed source has the name, given these options too. -1 if it fails. */
static long try_options(wj_request *request, struct span options, const char *name, int timeout)
{
    size_t before = request->fields.options.count;
    while (options.size) {
        struct span word = span_cut(&options, ' ');
        char *option = strndup(word.data, word.size);
        wj_request_add_option(request, option);
        free(option);
    }
    wj_request_set_view(request, WJ_VIEW_EXPANDED_ALL);
    wj_result *result = wj_compile(request, timeout);
    long count = wj_result_status(result) == WJ_OK ? (long)count_mentions(result, name) : -1;
    wj_result_free(result);
    request->fields.options.count = before;
    return count;
}

struct region {
    struct span place, condition;
    struct buffer remedy;
};

/* Takes a line of the list off the front of `rest`. The caller frees the remedy. */
static struct region next_region(struct span *rest)
{
    struct span line = span_cut(rest, '\n');
    const char *colon = memmem(line.data, line.size, ": #", 3);
    struct region region = {{line.data, colon ? (size_t)(colon - line.data) : 0}, {"", 0}, {0}};
    if (colon)
        region.condition = span_from(line, region.place.size + 2);
    regions_remedy(&region.remedy, region.condition);
    return region;
}

static void print_line(struct buffer *line)
{
    struct buffer safe = {0};
    text_make_safe(&safe, buffer_span(line));
    fprintf(stderr, "%s\n", buffer_span(&safe).data);
    buffer_free(&safe);
    buffer_free(line);
}

static void list_regions(struct span list, const char *name)
{
    struct buffer line = {0};
    buffer_printf(&line, "warmjit: \"%s\" may be in a region that was skipped:", name);
    print_line(&line);
    for (int shown = 0; list.size && shown < SHOWN_LIMIT; shown++) {
        struct region region = next_region(&list);
        buffer_printf(&line, "  %.*s: %.*s", SPAN_ARG(region.place), SPAN_ARG(region.condition));
        if (region.remedy.size)
            buffer_printf(&line, "  (kept by %s)", region.remedy.data);
        print_line(&line);
        buffer_free(&region.remedy);
    }
    if (list.size)
        fputs("  and more, which 'warmjit expand --skipped' lists\n", stderr);
}

/* The name may be made by pasting, and so be nowhere in the region's text. The test is whether the
 * preprocessed source has it more often, as a declaration; or no longer, as a macro. */
static void suggest_options(wj_request *request, struct span list, const char *name, int timeout)
{
    struct buffer tried = {0};
    long before = 0;
    bool found = false;
    for (int trials = 0; list.size && trials < TRIAL_LIMIT && !found;) {
        struct region region = next_region(&list);
        struct buffer line = {0};
        buffer_printf(&line, "\n%s\n", buffer_span(&region.remedy).data);
        if (region.remedy.size && !span_contains(buffer_span(&tried), buffer_span(&line).data)) {
            buffer_append(&tried, line.data, line.size);
            if (!trials++)
                before = try_options(request, (struct span){0}, name, timeout);
            long after = try_options(request, buffer_span(&region.remedy), name, timeout);
            found = before > 0 && (after > before || after == 0);
        }
        buffer_free(&line);
        if (found) {
            buffer_printf(&line, "warmjit: try %s, which brings in \"%s\"", region.remedy.data,
                          name);
            print_line(&line);
        }
        buffer_free(&region.remedy);
    }
    buffer_free(&tried);
}

void hint_skipped_regions(wj_request *request, const char *name, int timeout)
{
    bool has_directives = span_contains(request->fields.source, "#");
    for (size_t i = 0; i < request->fields.options.count; i++)
        has_directives |= span_contains(request->fields.options.items[i], "-include");
    if (request->fields.links || !has_directives)
        return;
    wj_request_add_output(request, WJ_OUTPUT_TEXT);
    wj_request_set_view(request, WJ_VIEW_SKIPPED);
    wj_result *skipped = wj_compile(request, timeout);
    if (text_of(skipped).size) {
        list_regions(text_of(skipped), name);
        suggest_options(request, text_of(skipped), name, timeout);
    }
    wj_result_free(skipped);
}
