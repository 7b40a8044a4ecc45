#include "server/worker/file_macros.h"

#include <ar.h>
#include <elf.h>

#include "server/base/alloc.h"
#include "server/base/table.h"
#include "server/manifest/pasted_names.h"
#include "server/worker/reporters.h"
#include "server/worker/trace/standard_header.h"

/* The files whose paths an identifier can expand to. */
enum reach {
    THIS_FILE = 1 << 0, /* the file in which the identifier is used */
    ANY_FILE = 1 << 1,  /* other files too, as a default argument gives the caller's file */
    REPORT_SHIFT = 2,   /* turns either of those into the same reach within a report */
    REPORTS_THIS_FILE = THIS_FILE << REPORT_SHIFT,
    REPORTS_ANY_FILE = ANY_FILE << REPORT_SHIFT,
    GIVES_PATH = THIS_FILE | ANY_FILE,
    REPORTS_PATH = REPORTS_THIS_FILE | REPORTS_ANY_FILE,
};

/* Where an identifier stands. */
enum site {
    SITE_ORDINARY,
    SITE_REPORTED, /* a path there is only handed to a reporter */
    /* Even a whole report there can be taken apart. A macro may turn its argument into a string,
     * and decltype() puts the types of its operands into a symbol's name. */
    SITE_EXPOSED,
};

/* A mention of an identifier in the body of `macro`. */
struct user {
    struct name *macro;
    enum site site;
};

/* An identifier that a #define mentions. */
struct name {
    struct table_entry entry;
    unsigned reach;
    bool is_macro;
    ARRAY(struct user) users;
};

/* An identifier in a #line of `text`. Its expansion may become the value of __FILE__. */
struct line_name {
    const struct compiled_text *text;
    const struct name *name;
};

/* A header that file_macros_prepare() has read. */
struct prepared_header {
    struct table_entry entry; /* the key is the path */
    struct compiled_text text;
    bool has_use; /* the header mentions an identifier that can give a path that moves */
};

/* An identifier in the prepared headers, outside directives. */
struct mention {
    struct table_entry entry;
    ARRAY(struct prepared_header *) headers;
};

struct survey {
    struct table prepared_headers;
    struct table mentions;
    struct pasting pasting;
    struct table names;
    struct table giving_paths;    /* the few names with any reach, for quicker lookups */
    bool editor_defines_reporter; /* a group under #ifdef EDITOR_MACRO does so */
    char *own_reporter; /* describes the first text that may define a reporter itself, or NULL */
    ARRAY(struct line_name) line_names;
    struct buffer scratch;
    struct path_uses uses;
};

/* Only the CLion editor defines this macro. DeepGEMM redefines printf for that editor's sake. */
#define EDITOR_MACRO "__CLION_IDE__"

/* The identifiers that give a path by themselves. The two asserts are listed because they are
 * defined in the compilers' built-in headers, which cannot be read here. */
static const struct {
    const char *name;
    unsigned reach;
    unsigned clang_reach; /* for Clang, whose names of types and functions can hold a path */
} path_givers[] = {
    {"__FILE__", THIS_FILE, THIS_FILE},
    {"assert", REPORTS_THIS_FILE, REPORTS_THIS_FILE},
    {"__hip_assert", REPORTS_THIS_FILE, REPORTS_THIS_FILE},
    {"__PRETTY_FUNCTION__", THIS_FILE, ANY_FILE},
    {"__func__", 0, THIS_FILE},
    {"__FUNCTION__", 0, THIS_FILE},
    {"__builtin_FUNCTION", 0, ANY_FILE},
    {"__BASE_FILE__", ANY_FILE, ANY_FILE},
    {"__builtin_FILE", ANY_FILE, ANY_FILE},
    {"source_location", ANY_FILE, ANY_FILE},
    {"__builtin_source_location", ANY_FILE, ANY_FILE},
};

static struct name *find_or_add_name(struct table *names, struct span text)
{
    struct name *name = table_find(names, text);
    if (!name) {
        name = NEW(struct name);
        table_add(names, name, span_of(xstring(text)));
    }
    return name;
}

/* ---- Sites. ---- */

static bool is_macro(struct survey *survey, const struct token *token)
{
    struct span spelling = token_spelling(token, &survey->scratch);
    const struct name *name = table_find(&survey->names, spelling);
    if (!name)
        name = table_find(&survey->giving_paths, spelling);
    return name && name->is_macro;
}

/* Returns whether a parenthesis after `opener` makes a SITE_EXPOSED. In a macro's body, any name
 * may be a parameter that stands for a macro. */
static bool exposes(struct survey *survey, const struct token_walk *walk,
                    const struct token *opener)
{
    if (opener->kind != TOKEN_NAME)
        return token_is(opener, ")");
    if (TOKEN_IS_ANY(opener, "if", "else", "for", "while", "return", "__extension__"))
        return false;
    return walk->is_macro_body || is_macro(survey, opener) ||
           TOKEN_IS_ANY(opener, "decltype", "__decltype", "typeof", "__typeof__", "sizeof",
                        "noexcept", "assert");
}

static enum site site_of(struct survey *survey, const struct token_walk *walk)
{
    bool is_reported = is_reported_path(walk);
    size_t depth = walk->open.count;
    if (is_reported)
        depth--; /* the reporter's own parenthesis */
    for (size_t i = 0; i < depth; i++)
        if (exposes(survey, walk, &walk->open.items[i].opener))
            return SITE_EXPOSED;
    if (is_reported)
        return SITE_REPORTED;
    return SITE_ORDINARY;
}

/* Returns what an identifier with `reach` amounts to at `site`. */
static unsigned reach_at(enum site site, unsigned reach)
{
    switch (site) {
    case SITE_REPORTED:
        return (reach & REPORTS_PATH) | (reach & GIVES_PATH) << REPORT_SHIFT;
    case SITE_EXPOSED:
        return (reach & GIVES_PATH) | reach >> REPORT_SHIFT;
    case SITE_ORDINARY:
        break;
    }
    return reach;
}

/* Notes that `text` may define the reporter `name` itself. The C library's headers may do so:
 * _FORTIFY_SOURCE wraps printf() and fprintf() in bits/stdio2.h. */
static void note_own_reporter(struct survey *survey, const struct compiled_text *text,
                              const struct token *name)
{
    bool is_library = !text->moves && (is_standard_header(text->title) ||
                                       span_contains(text->title, "/bits/stdio2.h"));
    if (!is_library && !survey->own_reporter)
        survey->own_reporter =
            xformat("%.*s may define its own %.*s", SPAN_ARG(text->title), SPAN_ARG(name->text));
}

/* Moves `walk` to the next identifier in `text`. Returns false if there is none. */
static bool next_name(struct survey *survey, const struct compiled_text *text,
                      struct token_walk *walk)
{
    while (token_walk_next(walk)) {
        if (walk->token.kind != TOKEN_NAME)
            continue;
        if (is_reporter(&walk->token) && may_define_reporter(walk))
            note_own_reporter(survey, text, &walk->token);
        return true;
    }
    return false;
}

/* ---- Macros. ---- */

/* Reads the #define whose keyword `lexer` has just passed, and adds the macro to the users of every
 * identifier in the macro's body. `is_for_editor` is true under #ifdef EDITOR_MACRO. */
static void read_macro(struct survey *survey, const struct compiled_text *text, struct lexer lexer,
                       bool is_for_editor)
{
    struct token token = lexer_next(&lexer);
    if (token.kind == TOKEN_DIRECTIVE_END)
        return;
    struct name *macro = find_or_add_name(&survey->names, token_spelling(&token, &survey->scratch));
    macro->is_macro = true;
    if (is_reporter(&token) && is_for_editor)
        survey->editor_defines_reporter = true;
    else if (is_reporter(&token))
        note_own_reporter(survey, text, &token);
    struct lexer ahead = lexer;
    token = lexer_next(&ahead);
    if (token_is(&token, "(") && !token.spaced) {
        while (token.in_directive && token.kind != TOKEN_DIRECTIVE_END && !token_is(&token, ")")) {
            token = lexer_next(&ahead);
            if (is_reporter(&token))
                note_own_reporter(survey, text, &token);
        }
        if (!token_is(&token, ")"))
            return;
        lexer = ahead;
    }
    struct token_walk walk = token_walk_start(lexer);
    while (next_name(survey, text, &walk)) {
        struct user user = {macro, site_of(survey, &walk)};
        struct name *used =
            find_or_add_name(&survey->names, token_spelling(&walk.token, &survey->scratch));
        XARRAY_PUSH(&used->users, user);
    }
}

/* Reads the rest of a #line, or of a line marker, whose first token `lexer` has just passed. */
static void read_line_directive(struct survey *survey, const struct compiled_text *text,
                                struct lexer lexer)
{
    struct token_walk walk = token_walk_start(lexer);
    while (next_name(survey, text, &walk)) {
        struct span spelling = token_spelling(&walk.token, &survey->scratch);
        XARRAY_PUSH(&survey->line_names,
                    (struct line_name){text, find_or_add_name(&survey->names, spelling)});
    }
}

/* Returns how many conditionals are open since an #ifdef EDITOR_MACRO, that line included, after
 * the directive whose `keyword` the `lexer` has just passed. `depth` is the number before. */
static unsigned editor_depth_after(unsigned depth, const struct token *keyword, struct lexer lexer)
{
    if (!depth) {
        struct token name = lexer_next(&lexer);
        if (token_is(keyword, "ifdef") && token_is(&name, EDITOR_MACRO))
            return 1;
        return 0;
    }
    if (TOKEN_IS_ANY(keyword, "if", "ifdef", "ifndef"))
        return depth + 1;
    if (token_is(keyword, "endif") ||
        (depth == 1 && TOKEN_IS_ANY(keyword, "else", "elif", "elifdef", "elifndef")))
        return depth - 1;
    return depth;
}

static void read_macros(struct survey *survey, const struct compiled_text *text)
{
    struct lexer lexer = lexer_start(text->text);
    unsigned editor_depth = 0;
    for (struct token token; (token = lexer_next(&lexer)).kind != TOKEN_END;) {
        if (token.kind != TOKEN_DIRECTIVE)
            continue;
        token = lexer_next(&lexer);
        if (token_is(&token, "define"))
            read_macro(survey, text, lexer, editor_depth > 0);
        else if (token_is(&token, "line") || token.kind == TOKEN_NUMBER)
            read_line_directive(survey, text, lexer);
        else
            editor_depth = editor_depth_after(editor_depth, &token, lexer);
    }
}

/* An option or a variable can define a macro in many ways, so any mention there counts. */
static bool may_define_editor_macro(struct survey *survey, const struct compiled_texts *texts)
{
    for (size_t i = 0; i < texts->count; i++)
        if (texts->items[i].origin != TEXT_FILE &&
            span_contains(texts->items[i].text, EDITOR_MACRO))
            return true;
    return find_or_add_name(&survey->names, span_of(EDITOR_MACRO))->is_macro;
}

/* Gives `reach` to `origin`, and what follows from that to every macro that uses `origin` directly
 * or indirectly. */
static void spread_reach(struct name *origin, unsigned reach)
{
    ARRAY(struct name *) pending = {0};
    origin->reach |= reach;
    XARRAY_PUSH(&pending, origin);
    while (pending.count) {
        const struct name *name = pending.items[--pending.count];
        ARRAY_FOREACH (struct user, user, &name->users) {
            unsigned gained = reach_at(user->site, name->reach) & ~user->macro->reach;
            if (!gained)
                continue;
            user->macro->reach |= gained;
            XARRAY_PUSH(&pending, user->macro);
        }
    }
    ARRAY_FREE(&pending);
}

/* Fills `giving_paths`, once the macros of all the texts have been read. */
static void find_path_givers(struct survey *survey, const struct compiler *compiler,
                             const struct compiled_texts *texts)
{
    if (survey->editor_defines_reporter && !survey->own_reporter &&
        may_define_editor_macro(survey, texts))
        survey->own_reporter = xformat(EDITOR_MACRO " may turn on another printf");
    for (size_t i = 0; i < COUNT_OF(path_givers); i++) {
        unsigned reach = path_givers[i].reach;
        if (compiler->names_types_by_file)
            reach = path_givers[i].clang_reach;
        if (reach)
            spread_reach(find_or_add_name(&survey->names, span_of(path_givers[i].name)), reach);
    }
    TABLE_FOREACH (struct name, name, &survey->names) {
        if (!name->reach)
            continue;
        table_remove(&survey->names, name);
        table_add(&survey->giving_paths, name, name->entry.key);
    }
}

/* ---- Uses. ---- */

static char *describe_use(const struct compiled_text *text, const struct name *name)
{
    return xformat("%.*s uses %.*s, which can give a path", SPAN_ARG(text->title),
                   SPAN_ARG(name->entry.key));
}

/* After a #line that gives one file another's path, a use of __FILE__ cannot be judged by the file
 * that it is in. Returns a description of such a #line, or NULL. */
static char *find_borrowed_path(const struct survey *survey)
{
    ARRAY_FOREACH (const struct line_name, each, &survey->line_names)
        if (each->name->reach & ANY_FILE)
            return describe_use(each->text, each->name);
    return NULL;
}

static bool is_searched_for_uses(const struct compiled_text *text)
{
    return text->moves || !is_standard_header(text->title);
}

/* Returns the reaches with which an identifier in `text` gives a path that moves. */
static unsigned harmful_in(const struct compiled_text *text)
{
    if (text->moves)
        return ANY_FILE | THIS_FILE;
    return ANY_FILE;
}

/* Adds the identifiers in `text` that can give a path that moves to the survey's uses. Directives
 * are skipped, because only what a #line expands can reach the code. */
static void find_uses(struct survey *survey, const struct compiled_text *text)
{
    unsigned harmful = harmful_in(text);
    struct token_walk walk = token_walk_start(lexer_start(text->text));
    char *report = NULL;
    while (next_name(survey, text, &walk)) {
        const struct name *name =
            table_find(&survey->giving_paths, token_spelling(&walk.token, &survey->scratch));
        if (!name)
            continue;
        unsigned reach = reach_at(site_of(survey, &walk), name->reach);
        if (reach & harmful) {
            survey->uses.computing = describe_use(text, name);
            return;
        }
        if (!report && reach & harmful << REPORT_SHIFT)
            report = describe_use(text, name);
    }
    /* The `(` of such a parenthesis may come from a macro, and so the site of a report is unknown.
     */
    if (report && walk.has_unopened_parenthesis)
        survey->uses.computing = report;
    else if (report)
        XARRAY_PUSH(&survey->uses.reports, (struct path_report){text, report});
}

/* ---- Reading headers in advance. ---- */

static struct survey prepared;

/* Adds to the survey all that depends on `text` alone. */
/* A compile that also links reads objects and archives, whose bytes can look like any paste. */
static bool is_linker_input(struct span bytes)
{
    return span_starts(bytes, span_of(ELFMAG)) || span_starts(bytes, span_of(ARMAG));
}

static void read_text(struct survey *survey, const struct compiled_text *text)
{
    read_macros(survey, text);
    survey->pasting.skips_letters = !text->moves;
    if (is_searched_for_uses(text) && !is_linker_input(text->text))
        pasting_add(&survey->pasting, text->text);
}

/* Takes the same walk as find_uses(), and so notes the same reporters. */
static void index_mentions(struct survey *survey, struct prepared_header *header)
{
    struct token_walk walk = token_walk_start(lexer_start(header->text.text));
    while (next_name(survey, &header->text, &walk)) {
        struct span spelling = token_spelling(&walk.token, &survey->scratch);
        struct mention *mention = table_find(&survey->mentions, spelling);
        if (!mention) {
            mention = NEW(struct mention);
            table_add(&survey->mentions, mention, span_of(xstring(spelling)));
        }
        size_t count = mention->headers.count;
        if (!count || mention->headers.items[count - 1] != header)
            XARRAY_PUSH(&mention->headers, header);
    }
}

void file_macros_prepare(const struct compiled_texts *texts)
{
    for (size_t i = 0; i < texts->count; i++) {
        const struct compiled_text *text = &texts->items[i];
        if (text->origin != TEXT_FILE || table_find(&prepared.prepared_headers, text->title))
            continue;
        struct prepared_header *header = NEW(struct prepared_header);
        header->text = *text;
        table_add(&prepared.prepared_headers, header, text->title);
        read_text(&prepared, &header->text);
        if (is_searched_for_uses(text))
            index_mentions(&prepared, header);
    }
}

/* Returns the survey's prepared header that is the very same as `text`, or NULL. */
static struct prepared_header *find_prepared(const struct survey *survey,
                                             const struct compiled_text *text)
{
    struct prepared_header *header = table_find(&survey->prepared_headers, text->title);
    if (header && text->origin == TEXT_FILE && header->text.text.data == text->text.data &&
        header->text.moves == text->moves)
        return header;
    return NULL;
}

/* Takes over the prepared survey if each of its headers is among `texts`. Otherwise returns an
 * empty survey. */
static struct survey begin_survey(const struct compiled_texts *texts)
{
    struct survey survey = {0};
    size_t found = 0;
    for (size_t i = 0; i < texts->count; i++)
        if (find_prepared(&prepared, &texts->items[i]))
            found++;
    if (found == table_count(&prepared.prepared_headers)) {
        survey = prepared;
        prepared = (struct survey){0};
    }
    return survey;
}

/* Sets `has_use` for each prepared header in which find_uses() could find something. A site can
 * turn a path into a report and back, but never changes which files an identifier reaches. */
static void mark_headers_with_uses(struct survey *survey)
{
    TABLE_FOREACH (struct name, name, &survey->giving_paths) {
        const struct mention *mention = table_find(&survey->mentions, name->entry.key);
        for (size_t i = 0; mention && i < mention->headers.count; i++) {
            struct prepared_header *header = mention->headers.items[i];
            if (reach_at(SITE_EXPOSED, name->reach) & harmful_in(&header->text))
                header->has_use = true;
        }
    }
}

/* ---- The survey. ---- */

static bool may_have_uses(const struct survey *survey, const struct compiled_text *text)
{
    const struct prepared_header *header = find_prepared(survey, text);
    if (header)
        return header->has_use;
    return is_searched_for_uses(text);
}

/* Returns a description of a path's giver whose name ## may have made, or NULL. Such a name can
 * stand at any site, and in any text. */
static char *find_pasted_use(struct survey *survey)
{
    pasting_solve(&survey->pasting);
    TABLE_FOREACH (struct name, name, &survey->giving_paths)
        if (pasting_makes(&survey->pasting, name->entry.key))
            return xformat("it may paste %.*s together", SPAN_ARG(name->entry.key));
    return NULL;
}

struct path_uses file_macros_survey(const struct compiler *compiler,
                                    const struct compiled_texts *texts)
{
    struct survey survey = begin_survey(texts);
    struct path_uses *uses = &survey.uses;
    for (size_t i = 0; i < texts->count; i++)
        if (!find_prepared(&survey, &texts->items[i]))
            read_text(&survey, &texts->items[i]);
    find_path_givers(&survey, compiler, texts);
    mark_headers_with_uses(&survey);
    uses->computing = find_borrowed_path(&survey);
    for (size_t i = 0; i < texts->count && !uses->computing; i++)
        if (may_have_uses(&survey, &texts->items[i]))
            find_uses(&survey, &texts->items[i]);
    if (!uses->computing)
        uses->computing = find_pasted_use(&survey);
    if (!uses->computing && uses->reports.count && survey.own_reporter)
        uses->computing =
            xformat("%s, and %s", uses->reports.items[0].description, survey.own_reporter);
    return *uses;
}

char *file_macros_find_use(const struct compiler *compiler, const struct compiled_texts *texts)
{
    struct path_uses uses = file_macros_survey(compiler, texts);
    if (!uses.computing && uses.reports.count)
        return uses.reports.items[0].description;
    return uses.computing;
}
