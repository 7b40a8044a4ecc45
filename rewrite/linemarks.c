/* Reads a preprocessor's output step by step, following the line marks to know which file and line
 * each token came from, and prints that output again as a source. See linemarks.h. */
#include "rewrite/linemarks.h"

#include "common/text.h"

/* A longer run of blank lines is printed as a #line. */
enum { GAP_LIMIT = 2 };

struct linemarks linemarks_start(const struct transcript *transcript)
{
    return (struct linemarks){.transcript = transcript, .lexer = lexer_start(transcript->text)};
}

bool linemarks_finish(struct linemarks *reader)
{
    bool whole = !reader->owners.failed && !reader->path.failed;
    buffer_free(&reader->owners);
    buffer_free(&reader->path);
    return whole;
}

static bool is_octal(char c)
{
    return c >= '0' && c <= '7';
}

struct span place_path(struct place place, struct buffer *scratch)
{
    if (!span_contains(place.file, "\\"))
        return place.file;
    buffer_consume(scratch, scratch->size);
    for (const char *at = place.file.data, *end = at + place.file.size; at < end;) {
        char c = *at++;
        if (c == '\\' && end - at >= 3 && is_octal(at[0])) {
            c = (char)((at[0] - '0') << 6 | (at[1] & 7) << 3 | (at[2] & 7));
            at += 3;
        } else if (c == '\\' && at < end) {
            c = *at++;
            if (c == 'n')
                c = '\n';
            else if (c == 't')
                c = '\t';
        }
        buffer_append(scratch, &c, 1);
    }
    return buffer_span(scratch);
}

void place_quote(struct buffer *out, struct span path)
{
    for (const char *c = path.data; c < path.data + path.size; c++) {
        if (*c == '"' || *c == '\\' || *c == '\n')
            buffer_append(out, "\\", 1);
        if (*c == '\n')
            buffer_append(out, "n", 1);
        else
            buffer_append(out, c, 1);
    }
}

/* cpp leaves two things in a file name that a compiler does not accept in a #line: trigraphs, and
 * bytes that are not UTF-8. Both are printed as octal escapes. */
void place_print(struct buffer *out, struct place place)
{
    buffer_printf(out, "#line %u \"", place.line);
    for (struct span rest = place.file; rest.size;) {
        size_t size = text_character_size(rest);
        if (size && !span_starts(rest, span_of("??"))) {
            buffer_append(out, rest.data, size);
        } else {
            buffer_printf(out, "\\%03o", (unsigned char)*rest.data);
            size = 1;
        }
        rest = span_from(rest, size);
    }
    buffer_printf(out, "\"\n");
}

/* Whether `file` is a name that GCC or Clang uses for built-in macros or for -D options. */
static bool is_predefined(struct span file)
{
    return span_is(file, "<built-in>") || span_is(file, "<command-line>") ||
           span_is(file, "<command line>");
}

/* The flags that may follow the file name in a line mark. */
enum { FLAG_ENTER = 1, FLAG_RETURN = 2, FLAG_SYSTEM = 3 };

/* Reads the rest of a line mark whose line `number` has been read, and updates the stack of open
 * headers. */
static enum step_kind take_mark(struct linemarks *reader, const struct token *number)
{
    bool flags[FLAG_SYSTEM + 1] = {false};
    struct token token;
    while ((token = lexer_next(&reader->lexer)).kind != TOKEN_DIRECTIVE_END) {
        if (token.kind == TOKEN_STRING)
            reader->mark.file = (struct span){token.text.data + 1, token.text.size - 2};
        else if (token.text.data[0] >= '1' && token.text.data[0] <= '3')
            flags[token.text.data[0] - '0'] = true;
    }
    reader->mark.line = (unsigned)token_number(number, 10);
    reader->mark_line = token.line + 1;
    if (flags[FLAG_ENTER]) {
        const struct transcript *transcript = reader->transcript;
        struct span path = place_path(reader->mark, &reader->path);
        bool own = !is_predefined(path) &&
                   (!transcript->is_own ||
                    transcript->is_own(transcript->context, path, flags[FLAG_SYSTEM]));
        buffer_append(&reader->owners, &own, 1);
        return STEP_ENTER;
    }
    if (!flags[FLAG_RETURN] || !reader->owners.size)
        return STEP_JUMP;
    reader->owners.size--;
    return STEP_LEAVE;
}

/* Reads the rest of a line that starts with #, which is either a line mark or a directive. For a
 * directive, extends the step's token to cover the whole line. */
static enum step_kind take_directive(struct linemarks *reader, struct step *step)
{
    struct token token = lexer_next(&reader->lexer);
    if (token.kind == TOKEN_NUMBER)
        return take_mark(reader, &token);
    step->keyword = token.text;
    for (size_t i = 0; token.kind != TOKEN_DIRECTIVE_END; i++, token = lexer_next(&reader->lexer)) {
        if (i == 1)
            step->subject = token.text;
        step->token.text.size = (size_t)(token.text.data + token.text.size - step->token.text.data);
    }
    return STEP_DIRECTIVE;
}

struct step linemarks_next(struct linemarks *reader)
{
    struct step step = {.token = lexer_next(&reader->lexer)};
    if (step.token.kind == TOKEN_DIRECTIVE)
        step.kind = take_directive(reader, &step);
    else if (step.token.kind == TOKEN_END)
        step.kind = STEP_END;
    else
        step.kind = STEP_TOKEN;
    step.place = reader->mark;
    if (step.token.line > reader->mark_line)
        step.place.line += step.token.line - reader->mark_line;
    step.depth = reader->owners.size;
    step.predefined = is_predefined(step.place.file);
    step.own = !step.predefined && (!step.depth || reader->owners.data[step.depth - 1]);
    return step;
}

struct printer {
    struct buffer *out;
    struct place place; /* of the line being written */
    bool line_is_empty;
};

static void end_line(struct printer *printer)
{
    buffer_append(printer->out, "\n", 1);
    printer->place.line++;
    printer->line_is_empty = true;
}

/* Moves the output to `place`, with newlines if `place` is just ahead, and otherwise with #line. */
static void move_to(struct printer *printer, struct place place)
{
    if (!span_equal(place.file, printer->place.file) || place.line < printer->place.line ||
        place.line > printer->place.line + GAP_LIMIT + 1) {
        if (!printer->line_is_empty)
            end_line(printer);
        place_print(printer->out, place);
        printer->place = place;
    }
    while (printer->place.line < place.line)
        end_line(printer);
}

/* Prints a token or a directive on its original line, with the spaces that precede the token in the
 * transcript. `start` is the beginning of the transcript. */
static void print_step(struct printer *printer, const struct step *step, const char *start)
{
    struct span text = step->token.text;
    if (step->kind == STEP_DIRECTIVE && !printer->line_is_empty)
        end_line(printer);
    move_to(printer, step->place);
    const char *indent = text.data;
    while (indent > start && indent[-1] == ' ')
        indent--;
    if (indent == text.data && step->token.spaced && !printer->line_is_empty)
        buffer_append(printer->out, " ", 1);
    buffer_append(printer->out, indent, (size_t)(text.data - indent) + text.size);
    printer->line_is_empty = false;
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] == '\n') /* in a raw string */
            printer->place.line++;
    if (step->kind == STEP_DIRECTIVE)
        end_line(printer);
}

void linemarks_print(struct buffer *out, const struct transcript *transcript, bool all)
{
    struct printer printer = {.out = out, .line_is_empty = true};
    struct linemarks reader = linemarks_start(transcript);
    struct step include = {0}; /* the previous step, if that was an #include */
    for (struct step step; (step = linemarks_next(&reader)).kind != STEP_END;) {
        if (step.kind == STEP_ENTER && include.own && !step.own && !all)
            print_step(&printer, &include, transcript->text.data);
        if ((step.kind == STEP_TOKEN || span_is(step.keyword, "pragma")) && (step.own || all))
            print_step(&printer, &step, transcript->text.data);
        if (span_starts(step.keyword, span_of("include")))
            include = step;
        else if (step.kind != STEP_JUMP)
            include = (struct step){0};
    }
    if (!printer.line_is_empty)
        end_line(&printer);
    if (!linemarks_finish(&reader))
        out->failed = true;
}
