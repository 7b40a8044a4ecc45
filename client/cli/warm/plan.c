#include "client/cli/warm/plan.h"

#include <ctype.h>
#include <stdlib.h>

#include "client/cli/warm/braces.h"

struct scanner {
    struct span rest;
    unsigned line;
    struct cell_array cells; /* the current line, so far */
    bool in_word;
    struct error fault; /* the line's first error; the text is empty if there is no error */
};

/* Records an error in the current line, unless the line has an error already. Scanning goes on, to
 * find the end of the line. */
#define FAULT(scanner, ...)                                           \
    do {                                                              \
        if (!(scanner)->fault.text[0])                                \
            error_set(&(scanner)->fault, ERROR_INVALID, __VA_ARGS__); \
    } while (0)

/* Consumes `text` if the input continues with `text`. Returns whether the input did. */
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
    if (found)
        scanner->line++;
    return found;
}

/* Consumes and returns the next byte, which must exist. */
static unsigned char take(struct scanner *scanner)
{
    unsigned char c = (unsigned char)scanner->rest.data[0];
    scanner->rest = span_from(scanner->rest, 1);
    if (!c)
        FAULT(scanner, "the line has a NUL: the plan is not text, or is in UTF-16");
    return c;
}

/* Appends a cell to the current line. */
static void emit(struct scanner *scanner, cell value)
{
    if (scanner->cells.count >= PLAN_LINE_LIMIT)
        FAULT(scanner, "the line is longer than the limit of %d bytes", PLAN_LINE_LIMIT);
    else
        ARRAY_PUSH(&scanner->cells, value);
    scanner->in_word = value != CELL_BREAK;
}

/* Appends the value of a variable as literal bytes, so that spaces and braces have no effect. */
static void emit_variable(struct scanner *scanner, struct span name)
{
    char *copy = strndup(name.data, name.size);
    const char *value = NULL;
    if (copy)
        value = getenv(copy);
    if (!value)
        FAULT(scanner, "$%.*s is not set", SPAN_ARG(name));
    for (; value && *value; value++)
        emit(scanner, (unsigned char)*value);
    free(copy);
}

/* Scans what follows a dollar sign. */
static void scan_variable(struct scanner *scanner)
{
    bool braced = skip(scanner, "{");
    struct span name = {scanner->rest.data, 0};
    for (; name.size < scanner->rest.size; name.size++)
        if (!isalnum((unsigned char)name.data[name.size]) && name.data[name.size] != '_')
            break;
    scanner->rest = span_from(scanner->rest, name.size);
    bool malformed;
    if (braced)
        malformed = !name.size || !skip(scanner, "}");
    else
        malformed = span_starts(scanner->rest, span_of("("));
    if (malformed)
        FAULT(scanner, "only $NAME and ${NAME} are expanded; put any other $ in single quotes");
    else if (name.size)
        emit_variable(scanner, name);
    else
        emit(scanner, '$');
}

/* Scans what follows an opening `quote`. As in a shell, double quotes allow variables, continued
 * lines and a few backslash escapes. */
static void scan_quoted(struct scanner *scanner, unsigned char quote)
{
    emit(scanner, CELL_QUOTE);
    while (!at_line_end(scanner)) {
        unsigned char c = take(scanner);
        bool escape = quote == '"' && c == '\\' && scanner->rest.size;
        if (c == quote)
            return;
        if (escape && skip_line_end(scanner))
            continue;
        if (quote == '"' && c == '$')
            scan_variable(scanner);
        else if (escape && strchr("\"\\$`", scanner->rest.data[0]))
            emit(scanner, take(scanner));
        else
            emit(scanner, c);
    }
    FAULT(scanner, "a %c is not closed", quote);
}

/* Scans one character outside quotes, and the comment, quotation or variable that it may start. */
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
        scanner.cells.count = 0;
        scanner.in_word = false;
        scanner.fault.text[0] = '\0';
        while (!at_line_end(&scanner))
            scan_character(&scanner);
        skip_line_end(&scanner);
        if (scanner.fault.text[0] ||
            !braces_multiply(&scanner.cells, visit_words, &line, &scanner.fault))
            visit(line.number, (struct span){0}, scanner.fault.text, context);
    }
    ARRAY_FREE(&scanner.cells);
}
