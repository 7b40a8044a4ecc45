#include "rewrite/regions.h"

#define NONE SIZE_MAX
/* How many #line directives in a row may lie in skipped regions, and the next still be followed. */
enum { LINE_LOOKAHEAD = 8 };

enum role { ROLE_IF, ROLE_ELIF, ROLE_ELSE, ROLE_ENDIF, ROLE_LINE, ROLE_OTHER };

/* These refer to each other by their indexes. */
struct directive {
    enum role role;
    struct span text;
    unsigned line, last_line;
    unsigned target;    /* the number that a #line gives */
    size_t parent;      /* the branch that holds its conditional */
    size_t first, next; /* its conditional's #if, and the directive that ends its branch */
    size_t next_line;   /* the first #line from here on */
    struct place shown; /* where a compiler would say that it is */
    bool taken;
};

struct file {
    struct span name;
    size_t first, end; /* its directives */
};

/* One inclusion of a file. That of a toolkit's has no directives. */
struct visit {
    size_t cursor, end;
    unsigned shift;     /* from a line of the transcript to one of the file, after a #line */
    struct place place; /* of the latest step */
};

static struct directive *directives_of(const struct regions *regions, size_t *count)
{
    *count = regions->directives.size / sizeof(struct directive);
    return (void *)regions->directives.data;
}

static enum role role_of(const struct token *keyword)
{
    static const struct {
        const char *keyword;
        enum role role;
    } roles[] = {{"if", ROLE_IF},     {"ifdef", ROLE_IF},     {"ifndef", ROLE_IF},
                 {"elif", ROLE_ELIF}, {"elifdef", ROLE_ELIF}, {"elifndef", ROLE_ELIF},
                 {"else", ROLE_ELSE}, {"endif", ROLE_ENDIF},  {"line", ROLE_LINE}};
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        if (token_is(keyword, roles[i].keyword))
            return roles[i].role;
    return keyword->kind == TOKEN_NUMBER ? ROLE_LINE : ROLE_OTHER;
}

static struct directive read_directive(struct lexer *lexer, const struct token *hash)
{
    struct token token = lexer_next(lexer);
    struct directive directive = {.role = role_of(&token), .line = hash->line, .next = NONE};
    for (; token.kind != TOKEN_DIRECTIVE_END; token = lexer_next(lexer))
        if (token.kind == TOKEN_NUMBER && !directive.target)
            directive.target = (unsigned)token_number(&token, 10);
    directive.text = (struct span){hash->text.data, (size_t)(token.text.data - hash->text.data)};
    directive.last_line = token.line;
    return directive;
}

static struct file read_file(struct regions *regions, struct span name, struct span text)
{
    struct file file = {.name = name};
    struct directive *all = directives_of(regions, &file.first);
    struct lexer lexer = lexer_start(text);
    size_t open = NONE;
    file.end = file.first;
    for (struct token token; (token = lexer_next(&lexer)).kind != TOKEN_END;) {
        if (token.kind != TOKEN_DIRECTIVE)
            continue;
        struct directive found = read_directive(&lexer, &token);
        bool continues = found.role != ROLE_IF && found.role != ROLE_LINE;
        if (found.role == ROLE_OTHER || (continues && open == NONE))
            continue;
        found.parent = continues ? all[open].parent : open;
        found.first = continues ? all[open].first : file.end;
        buffer_append(&regions->directives, &found, sizeof found);
        if (regions->directives.failed)
            break;
        all = directives_of(regions, &file.end);
        if (continues)
            all[open].next = file.end - 1;
        if (found.role != ROLE_LINE)
            open = found.role == ROLE_ENDIF ? found.parent : file.end - 1;
    }
    for (size_t i = file.end, next = NONE; i-- > file.first;)
        all[i].next_line = next = all[i].role == ROLE_LINE ? i : next;
    buffer_append(&regions->files, &file, sizeof file);
    return file;
}

static struct file find_header(struct regions *regions, struct place place,
                               const struct transcript *transcript, header_reader *read)
{
    const struct file *files = (void *)regions->files.data;
    for (size_t i = regions->files.size / sizeof *files; i-- > 0;)
        if (span_equal(files[i].name, place.file))
            return files[i];
    struct buffer scratch = {0};
    struct span text = read(transcript->context, place_path(place, &scratch));
    buffer_free(&scratch);
    return read_file(regions, place.file, text);
}

/* Replays the directives that come before `line` of the file. If `printed`, that line is in the
 * transcript, and so its branch needs no asking: the replay would seek a __has_include("x") in
 * another directory. */
static void replay_up_to(struct regions *regions, struct buffer *replay, struct visit *visit,
                         unsigned line, bool printed)
{
    struct directive *all = directives_of(regions, &(size_t){0});
    for (; visit->cursor < visit->end && all[visit->cursor].line < line; visit->cursor++) {
        struct directive *directive = &all[visit->cursor];
        directive->shown = (struct place){visit->place.file, directive->line - visit->shift};
        if (directive->role == ROLE_LINE)
            continue;
        if (printed && directive->role <= ROLE_ELIF && directive->next != NONE &&
            all[directive->next].line > line)
            buffer_printf(replay, "#%s 1\n", directive->role == ROLE_IF ? "if" : "elif");
        else
            buffer_printf(replay, "%.*s\n", SPAN_ARG(directive->text));
        if (directive->role != ROLE_ENDIF)
            buffer_printf(replay, "%zu\n", visit->cursor);
    }
}

/* A mark within a file may be the doing of a #line there. */
static void follow_jump(struct regions *regions, struct buffer *replay, struct visit *visit,
                        struct place to)
{
    const struct directive *all = directives_of(regions, &(size_t){0});
    bool stays = to.line == visit->place.line && span_equal(to.file, visit->place.file);
    size_t i = visit->cursor;
    for (int tries = 0; tries < LINE_LOOKAHEAD && !stays; tries++, i++) {
        if (i >= visit->end || (i = all[i].next_line) == NONE)
            return;
        if (all[i].target == to.line) {
            replay_up_to(regions, replay, visit, all[i].line + 1, false);
            visit->shift = all[i].last_line + 1 - to.line;
            return;
        }
    }
}

/* The replay starts with what the options define, and the first run did not. */
static void undefine_all(struct buffer *replay, struct span text)
{
    struct linemarks reader = linemarks_start(&(struct transcript){.text = text});
    for (struct step step; (step = linemarks_next(&reader)).kind != STEP_END;)
        if (span_is(step.keyword, "define"))
            buffer_printf(replay, "#undef %.*s\n", SPAN_ARG(step.subject));
    replay->failed |= !linemarks_finish(&reader);
}

void regions_replay(struct regions *regions, struct buffer *replay, struct span source,
                    const struct transcript *transcript, header_reader *read)
{
    undefine_all(replay, transcript->text);
    struct linemarks reader = linemarks_start(transcript);
    struct buffer outer = {0}; /* the visits that have been interrupted */
    struct visit visit = {.end = read_file(regions, (struct span){0}, source).end};
    bool was_own = false;
    for (struct step step; (step = linemarks_next(&reader)).kind != STEP_END && !outer.failed;) {
        if (step.kind == STEP_ENTER) {
            buffer_append(&outer, &visit, sizeof visit);
            struct file file =
                step.own ? find_header(regions, step.place, transcript, read) : (struct file){0};
            visit = (struct visit){.cursor = file.first, .end = file.end};
        } else if (step.kind == STEP_LEAVE && outer.size) {
            replay_up_to(regions, replay, &visit, UINT32_MAX, false);
            outer.size -= sizeof visit;
            memcpy(&visit, outer.data + outer.size, sizeof visit);
        } else if (step.kind == STEP_JUMP && step.own && was_own) {
            follow_jump(regions, replay, &visit, step.place);
        } else if (step.kind != STEP_JUMP && step.own) {
            replay_up_to(regions, replay, &visit, step.place.line + visit.shift, true);
        }
        if (span_is(step.keyword, "define") || span_is(step.keyword, "undef"))
            buffer_printf(replay, "%.*s\n", SPAN_ARG(step.token.text));
        visit.place = step.place;
        was_own = step.own;
    }
    replay_up_to(regions, replay, &visit, UINT32_MAX, false);
    replay->failed |= !linemarks_finish(&reader) || outer.failed || regions->files.failed ||
                      regions->directives.failed;
    buffer_free(&outer);
}

/* On one line, without comments. */
static void print_directive(struct buffer *out, const struct directive *directive)
{
    struct lexer lexer = lexer_start(directive->text);
    struct token token;
    for (size_t i = 0; (token = lexer_next(&lexer)).kind != TOKEN_DIRECTIVE_END; i++) {
        if (i == 2 || (i > 2 && token.spaced))
            buffer_append(out, " ", 1);
        tokens_print(out, &token, &token);
    }
}

void regions_list(struct regions *regions, struct buffer *out, struct span replayed)
{
    size_t count;
    struct directive *all = directives_of(regions, &count);
    struct linemarks reader = linemarks_start(&(struct transcript){.text = replayed});
    for (struct step step; (step = linemarks_next(&reader)).kind != STEP_END;) {
        size_t index = step.kind == STEP_TOKEN && step.token.kind == TOKEN_NUMBER && !step.depth
                           ? token_number(&step.token, 10)
                           : NONE;
        if (index < count)
            all[index].taken = true;
    }
    for (size_t i = 0; i < count; i++) {
        const struct directive *branch = &all[i];
        if (branch->taken || branch->next == NONE ||
            (branch->parent != NONE && !all[branch->parent].taken))
            continue;
        struct span path = place_path(branch->shown, &reader.path);
        buffer_printf(out, "%.*s:%u-%u: %s", SPAN_ARG(path), branch->shown.line,
                      branch->shown.line + all[branch->next].line - branch->line,
                      branch->role == ROLE_ELSE ? "#else of " : "");
        print_directive(out, branch->role == ROLE_ELSE ? &all[branch->first] : branch);
        buffer_append(out, "\n", 1);
    }
    out->failed |= !linemarks_finish(&reader);
}

void regions_free(struct regions *regions)
{
    buffer_free(&regions->files);
    buffer_free(&regions->directives);
}
