#include "rewrite/regions.h"

#define NONE SIZE_MAX
/* How many #line directives to search for the cause of a jump. The earlier directives may lie in
 * skipped regions. */
enum { LINE_LOOKAHEAD = 8 };

enum role { ROLE_IF, ROLE_ELIF, ROLE_ELSE, ROLE_ENDIF, ROLE_LINE, ROLE_OTHER };

/* A conditional or #line directive. Directives refer to each other by index in
 * `regions->directives`, with NONE for no directive. */
struct region_directive {
    enum role role;
    struct span text;
    unsigned line, last_line;
    unsigned target;    /* the number that a #line gives */
    size_t parent;      /* the branch that encloses this conditional */
    size_t first, next; /* this conditional's #if, and the directive that ends this branch */
    size_t next_line;   /* the first #line from here on */
    struct place shown; /* the place that a compiler would report, after any #line */
    bool taken;
};

struct region_file {
    struct span name;
    size_t first, end; /* the range of the file's directives */
};

/* An inclusion of a file. For a toolkit's header, the range of directives is empty. */
struct visit {
    size_t cursor, end; /* the directives that have yet to be replayed */
    unsigned shift;     /* after a #line: add this to a transcript's line to get the file's line */
    struct place place; /* of the latest step */
};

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
    if (keyword->kind == TOKEN_NUMBER)
        return ROLE_LINE; /* as in `# 12 "file"` */
    return ROLE_OTHER;
}

static struct region_directive read_directive(struct lexer *lexer, const struct token *hash)
{
    struct token token = lexer_next(lexer);
    struct region_directive directive = {.role = role_of(&token), .line = hash->line, .next = NONE};
    for (; token.kind != TOKEN_DIRECTIVE_END; token = lexer_next(lexer))
        if (token.kind == TOKEN_NUMBER && !directive.target)
            directive.target = (unsigned)token_number(&token, 10);
    directive.text = (struct span){hash->text.data, (size_t)(token.text.data - hash->text.data)};
    directive.last_line = token.line;
    return directive;
}

/* Adds `directive` to `regions`. `*open` is the directive that begins the innermost open branch,
 * and is updated. An #elif, #else or #endif that has no #if is dropped. */
static void add_directive(struct regions *regions, struct region_directive directive, size_t *open)
{
    size_t index = regions->directives.count;
    bool ends_branch = directive.role != ROLE_IF && directive.role != ROLE_LINE;
    if (ends_branch && *open == NONE)
        return;
    directive.parent = *open;
    directive.first = index;
    if (ends_branch) {
        directive.parent = regions->directives.items[*open].parent;
        directive.first = regions->directives.items[*open].first;
    }
    ARRAY_PUSH(&regions->directives, directive);
    if (regions->directives.failed)
        return;
    if (ends_branch)
        regions->directives.items[*open].next = index;
    if (directive.role == ROLE_ENDIF)
        *open = directive.parent;
    else if (directive.role != ROLE_LINE)
        *open = index;
}

/* Adds the file with this `text`, and its directives, to `regions`. */
static struct region_file read_file(struct regions *regions, struct span name, struct span text)
{
    struct region_file file = {.name = name, .first = regions->directives.count};
    struct lexer lexer = lexer_start(text);
    size_t open = NONE;
    for (struct token token; (token = lexer_next(&lexer)).kind != TOKEN_END;) {
        if (token.kind != TOKEN_DIRECTIVE)
            continue;
        struct region_directive directive = read_directive(&lexer, &token);
        if (directive.role != ROLE_OTHER)
            add_directive(regions, directive, &open);
    }
    file.end = regions->directives.count;
    for (size_t i = file.end, next_line = NONE; i-- > file.first;) {
        if (regions->directives.items[i].role == ROLE_LINE)
            next_line = i;
        regions->directives.items[i].next_line = next_line;
    }
    ARRAY_PUSH(&regions->files, file);
    return file;
}

/* Returns the header at `place`, which is read on its first inclusion. */
static struct region_file find_header(struct regions *regions, struct place place,
                                      const struct transcript *transcript, header_reader *read)
{
    for (size_t i = regions->files.count; i-- > 0;)
        if (span_equal(regions->files.items[i].name, place.file))
            return regions->files.items[i];
    struct buffer scratch = {0};
    struct span text = read(transcript->context, place_path(place, &scratch));
    buffer_free(&scratch);
    return read_file(regions, place.file, text);
}

/* Appends to `replay` the directives of `visit` that come before `line`. `printed` says that the
 * line is in the transcript. The branch around the line is then known to be taken, and its
 * condition is replaced by 1, because the replay would look for a __has_include("x") in a different
 * directory. */
static void replay_up_to(struct regions *regions, struct buffer *replay, struct visit *visit,
                         unsigned line, bool printed)
{
    struct region_directive *all = regions->directives.items;
    for (; visit->cursor < visit->end && all[visit->cursor].line < line; visit->cursor++) {
        struct region_directive *directive = &all[visit->cursor];
        directive->shown = (struct place){visit->place.file, directive->line - visit->shift};
        if (directive->role == ROLE_LINE)
            continue;
        bool is_taken = printed && directive->next != NONE && all[directive->next].line > line;
        if (is_taken && directive->role == ROLE_IF)
            buffer_printf(replay, "#if 1\n");
        else if (is_taken && directive->role == ROLE_ELIF)
            buffer_printf(replay, "#elif 1\n");
        else
            buffer_printf(replay, "%.*s\n", SPAN_ARG(directive->text));
        if (directive->role != ROLE_ENDIF)
            buffer_printf(replay, "%zu\n", visit->cursor);
    }
}

/* Handles a line mark that stays within a file. If a #line in the file has caused the mark, replays
 * up to that #line, and adjusts `visit->shift`. */
static void follow_jump(struct regions *regions, struct buffer *replay, struct visit *visit,
                        struct place to)
{
    const struct region_directive *all = regions->directives.items;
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

/* Appends an #undef for every macro that the transcript `text` defines. The second run starts with
 * the options' macros already defined, but the replay must start where the transcript does. */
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
    ARRAY(struct visit) outer = {0}; /* the visits that an #include has interrupted */
    struct visit visit = {.end = read_file(regions, (struct span){0}, source).end};
    bool was_own = false;
    for (struct step step; (step = linemarks_next(&reader)).kind != STEP_END && !outer.failed;) {
        if (step.kind == STEP_ENTER) {
            ARRAY_PUSH(&outer, visit);
            struct region_file file = {0};
            if (step.own)
                file = find_header(regions, step.place, transcript, read);
            visit = (struct visit){.cursor = file.first, .end = file.end};
        } else if (step.kind == STEP_LEAVE && outer.count) {
            replay_up_to(regions, replay, &visit, UINT32_MAX, false);
            visit = outer.items[--outer.count];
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
    ARRAY_FREE(&outer);
}

/* Appends `directive` on a single line, without comments. */
static void print_directive(struct buffer *out, const struct region_directive *directive)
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
    size_t count = regions->directives.count;
    struct region_directive *all = regions->directives.items;
    struct linemarks reader = linemarks_start(&(struct transcript){.text = replayed});
    for (struct step step; (step = linemarks_next(&reader)).kind != STEP_END;) {
        if (step.kind != STEP_TOKEN || step.token.kind != TOKEN_NUMBER || step.depth)
            continue;
        size_t index = token_number(&step.token, 10);
        if (index < count)
            all[index].taken = true;
    }
    for (size_t i = 0; i < count; i++) {
        const struct region_directive *branch = &all[i];
        if (branch->taken || branch->next == NONE ||
            (branch->parent != NONE && !all[branch->parent].taken))
            continue;
        struct span path = place_path(branch->shown, &reader.path);
        buffer_printf(out, "%.*s:%u-%u: ", SPAN_ARG(path), branch->shown.line,
                      branch->shown.line + all[branch->next].line - branch->line);
        if (branch->role == ROLE_ELSE) {
            buffer_printf(out, "#else of ");
            print_directive(out, &all[branch->first]);
        } else {
            print_directive(out, branch);
        }
        buffer_append(out, "\n", 1);
    }
    out->failed |= !linemarks_finish(&reader);
}

void regions_free(struct regions *regions)
{
    ARRAY_FREE(&regions->files);
    ARRAY_FREE(&regions->directives);
}
