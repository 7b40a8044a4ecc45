#include "client/cli/region_hint.h"

#include <stdio.h>
#include <stdlib.h>

#include "client/cli/print.h"
#include "client/lib/builder.h"
#include "rewrite/regions.h"

/* How many sets of options are tried, each with a run of the preprocessor, and how many regions are
 * listed. */
enum { TRIAL_LIMIT = 16, SHOWN_LIMIT = 10 };

char *hint_undefined_name(const wj_result *result)
{
    /* NVRTC's words, and then Clang's. Each is followed by the name and a quote. */
    static const char *const phrases[] = {
        "error: identifier \"", "\" has no member \"", "use of undeclared identifier '",
        "unknown type name '",  "no member named '",   "no template named '",
    };
    if (wj_result_status(result) != WJ_ERROR_COMPILE)
        return NULL;
    const char *log = wj_result_log(result);
    const char *first = NULL;
    for (size_t i = 0; i < COUNT_OF(phrases); i++) {
        const char *found = strstr(log, phrases[i]);
        if (found && (!first || found < first))
            first = found + strlen(phrases[i]);
    }
    if (!first)
        return NULL;
    return strndup(first, strcspn(first, "\"'\n"));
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
    struct lexer lexer = lexer_start(text_of(expanded));
    for (struct token token; (token = lexer_next(&lexer)).kind != TOKEN_END;)
        if (token_is(&token, name))
            count++;
    return count;
}

/* Preprocesses `request` with the space-separated `options` added. Returns how often `name` occurs
 * in the output, or -1 if preprocessing fails. Takes the options off the request again. */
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
    long count = -1;
    if (wj_result_status(result) == WJ_OK)
        count = (long)count_mentions(result, name);
    wj_result_free(result);
    request->fields.options.count = before;
    return count;
}

struct region {
    struct span place, condition;
    struct buffer remedy; /* the options that would keep the region, or empty if none are known */
};

/* Takes one line, "FILE:LINE-LASTLINE: #if CONDITION", off the front of `rest`, which is the output
 * of `expand --skipped`. The caller frees the region's remedy. */
static struct region next_region(struct span *rest)
{
    struct span line = span_cut(rest, '\n');
    const char *colon = memmem(line.data, line.size, ": #", 3);
    struct region region = {.place = {line.data, 0}, .condition = span_of("")};
    if (colon) {
        region.place.size = (size_t)(colon - line.data);
        region.condition = span_from(line, region.place.size + 2);
    }
    regions_remedy(&region.remedy, region.condition);
    return region;
}

/* Prints `line` on standard error, with control characters escaped, and empties the buffer. */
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

/* Tries the remedy of each region in `list`, and prints the first remedy that brings in `name`.
 *
 * Searching a region's text would not do, because token pasting may produce the name. A remedy
 * works if the preprocessed source then mentions the name more often, which means a declaration, or
 * not at all, which means a macro. */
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
        if (span_contains(request->fields.options.items[i], "-include"))
            has_directives = true;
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
