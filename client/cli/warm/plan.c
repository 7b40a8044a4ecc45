#include "client/cli/warm/plan.h"

#include <ctype.h>
#include <stdlib.h>

#include "client/cli/warm/braces.h"

struct scanner {
    struct span rest;
    unsigned line;
    struct buffer cells; /* of the line so far */
    bool in_word;
    struct error fault; /* its text is empty while there is none */
};

#define FAULT(scanner, ...) \
    ((scanner)->fault.text[0] ? false : error_set(&(scanner)->fault, ERROR_INVALID, __VA_ARGS__))

static bool skip(struct scanner *scanner, const char *text)
{
    bool found = span_starts(scanner->rest, span_of(text));
    if (found)
        scanner->rest = span_from(scanner->rest, strlen(text));
    return found;
}

static bool at_line_end(const struct scanner *scanner)
{
    return !scanner->rest.size || scanner->rest.data[0] == '\n' || scanner->rest.data[0] == '\r';
}

static bool skip_line_end(struct scanner *scanner)
{
    bool found = skip(scanner, "\r\n") || skip(scanner, "\n") || skip(scanner, "\r");
    scanner->line += found;
    return found;
}

static unsigned char take(struct scanner *scanner)
{
    unsigned char c = (unsigned char)scanner->rest.data[0];
    scanner->rest = span_from(scanner->rest, 1);
    if (!c)
        FAULT(scanner, "the line has a NUL: the plan is not text, or is in UTF-16");
    return c;
}

static void emit(struct scanner *scanner, cell value)
{
    if (scanner->cells.size >= PLAN_LINE_LIMIT * sizeof value)
        FAULT(scanner, "the line is longer than the limit of %d bytes", PLAN_LINE_LIMIT);
    else
        buffer_append(&scanner->cells, &value, sizeof value);
    scanner->in_word = value != CELL_BREAK;
}

static void emit_variable(struct scanner *scanner, struct span name)
{
    char *copy = strndup(name.data, name.size);
    const char *value = copy ? getenv(copy) : NULL;
    if (!value)
        FAULT(scanner, "$%.*s is not set", SPAN_ARG(name));
    for (; value && *value; value++)
        emit(scanner, (unsigned char)*value);
    free(copy);
}

/* After a dollar sign. */
static void scan_variable(struct scanner *scanner)
{
    bool braced = skip(scanner, "{");
    struct span name = {scanner->rest.data, 0};
    for (; name.size < scanner->rest.size; name.size++)
        if (!isalnum((unsigned char)name.data[name.size]) && name.data[name.size] != '_')
            break;
    scanner->rest = span_from(scanner->rest, name.size);
    if (braced ? !name.size || !skip(scanner, "}") : span_starts(scanner->rest, span_of("(")))
        FAULT(scanner, "only $NAME and ${NAME} are expanded; put any other $ in single quotes");
    else if (name.size)
        emit_variable(scanner, name);
    else
        emit(scanner, '$');
}

static void scan_quoted(struct scanner *scanner, unsigned char quote)
{
    emit(scanner, CELL_QUOTE);
    while (!at_line_end(scanner)) {
        unsigned char c = take(scanner);
        bool escape = quote == '"' && c == '\\' && scanner->rest.size;
        if (c == quote)
            return;
        if (quote == '"' && c == '$')
            scan_variable(scanner);
        else if (!(escape && skip_line_end(scanner)))
            emit(scanner, escape && strchr("\"\\$`", scanner->rest.data[0]) ? take(scanner) : c);
    }
    FAULT(scanner, "a %c is not closed", quote);
}

static void scan_character(struct scanner *scanner)
{
    unsigned char c = take(scanner);
    if (c == ' ' || c == '\t') {
        emit(scanner, CELL_BREAK);
    } else if (c == '#' && !scanner->in_word) {
        while (!at_line_end(scanner))
            take(scanner);
    } else if (c == '\\') {
        if (!skip_line_end(scanner) && scanner->rest.size)
            emit(scanner, take(scanner));
    } else if (c == '\'' || c == '"') {
        scan_quoted(scanner, c);
    } else if (c == '$') {
        scan_variable(scanner);
    } else if (c == '~' && !scanner->in_word && span_starts(scanner->rest, span_of("/"))) {
        emit_variable(scanner, span_of("HOME"));
    } else if (c == '{') {
        emit(scanner, CELL_OPEN);
    } else if (c == ',') {
        emit(scanner, CELL_COMMA);
    } else if (c == '}') {
        emit(scanner, CELL_CLOSE);
    } else {
        emit(scanner, c);
    }
}

struct line {
    unsigned number;
    plan_visitor *visit;
    void *context;
};

static void visit_words(struct span words, void *context)
{
    const struct line *line = context;
    if (words.size)
        line->visit(line->number, words, NULL, line->context);
}

void plan_read(struct span text, plan_visitor *visit, void *context)
{
    struct scanner scanner = {.rest = text, .line = 1};
    while (scanner.rest.size) {
        struct line line = {scanner.line, visit, context};
        scanner.cells.size = 0;
        scanner.in_word = false;
        scanner.fault.text[0] = '\0';
        while (!at_line_end(&scanner))
            scan_character(&scanner);
        skip_line_end(&scanner);
        if (scanner.fault.text[0] ||
            !braces_multiply(&scanner.cells, visit_words, &line, &scanner.fault))
            visit(line.number, (struct span){0}, scanner.fault.text, context);
    }
    buffer_free(&scanner.cells);
}
