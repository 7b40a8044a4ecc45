#include "server/worker/file_macros.h"

#include "rewrite/lexer.h"
#include "server/base/alloc.h"
#include "server/base/table.h"
#include "server/manifest/pasted_names.h"
#include "server/worker/compilers/standard_header.h"

/* The files whose paths an identifier can expand to. */
enum reach {
    THIS_FILE = 1 << 0, /* the file in which the identifier is used */
    ANY_FILE = 1 << 1,  /* other files too, as a default argument gives the caller's file */
};

/* An identifier that a #define mentions. */
struct name {
    struct table_entry entry;
    unsigned reach;
    ARRAY(struct name *) users; /* the macros whose bodies contain the identifier */
};

/* The identifiers that give a path by themselves. The two asserts are listed because they are
 * defined in the compilers' built-in headers, which cannot be read here. */
static const struct {
    const char *name;
    unsigned reach;
    unsigned clang_reach; /* for Clang, whose names of types and functions can hold a path */
} path_givers[] = {
    {"__FILE__", THIS_FILE, THIS_FILE},
    {"assert", THIS_FILE, THIS_FILE},
    {"__hip_assert", THIS_FILE, THIS_FILE},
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

/* For each #define in `text`, adds the macro to the users of every identifier in the macro's
 * body. */
static void read_macros(struct table *names, struct span text)
{
    struct lexer lexer = lexer_start(text);
    struct buffer scratch = {0};
    for (struct token token; (token = lexer_next(&lexer)).kind != TOKEN_END;) {
        if (token.kind != TOKEN_DIRECTIVE)
            continue;
        token = lexer_next(&lexer);
        if (!token_is(&token, "define"))
            continue;
        token = lexer_next(&lexer);
        struct name *macro = find_or_add_name(names, token_spelling(&token, &scratch));
        while (token.in_directive && token.kind != TOKEN_DIRECTIVE_END) {
            token = lexer_next(&lexer);
            if (token.kind != TOKEN_NAME)
                continue;
            struct name *used = find_or_add_name(names, token_spelling(&token, &scratch));
            XARRAY_PUSH(&used->users, macro);
        }
    }
    buffer_free(&scratch);
}

/* Gives `reach` to `origin`, and to every macro that uses `origin` directly or indirectly. */
static void spread_reach(struct name *origin, unsigned reach)
{
    ARRAY(struct name *) pending = {0};
    XARRAY_PUSH(&pending, origin);
    while (pending.count) {
        struct name *name = pending.items[--pending.count];
        if (name->reach & reach)
            continue;
        name->reach |= reach;
        for (size_t i = 0; i < name->users.count; i++)
            XARRAY_PUSH(&pending, name->users.items[i]);
    }
    ARRAY_FREE(&pending);
}

/* Returns a description of the first identifier in `text` that can give a path that moves, or
 * NULL. Directives are skipped, because what a directive expands does not reach the code. */
static char *find_use(const struct table *names, const struct compiled_text *text)
{
    unsigned harmful = text->moves ? THIS_FILE | ANY_FILE : ANY_FILE;
    struct lexer lexer = lexer_start(text->text);
    struct buffer scratch = {0};
    char *use = NULL;
    for (struct token token; !use && (token = lexer_next(&lexer)).kind != TOKEN_END;) {
        if (token.kind != TOKEN_NAME || token.in_directive)
            continue;
        const struct name *name = table_find(names, token_spelling(&token, &scratch));
        if (name && name->reach & harmful)
            use = xformat("%.*s uses %.*s, which can give a path", SPAN_ARG(text->title),
                          SPAN_ARG(name->entry.key));
    }
    buffer_free(&scratch);
    return use;
}

static bool may_paste_file_macro(const struct compiled_texts *texts)
{
    struct name_pieces pieces = {0};
    for (size_t i = 0; i < texts->count; i++)
        name_pieces_add(&pieces, texts->items[i].text);
    return name_pieces_make(&pieces, MACRO_FILE);
}

char *file_macros_find_use(const struct compiler *compiler, const struct compiled_texts *texts)
{
    struct table names = {0};
    struct table giving_paths = {0}; /* the few names with any reach, for quicker lookups */
    for (size_t i = 0; i < texts->count; i++)
        read_macros(&names, texts->items[i].text);
    for (size_t i = 0; i < COUNT_OF(path_givers); i++) {
        unsigned reach = path_givers[i].reach;
        if (compiler->names_types_by_file)
            reach = path_givers[i].clang_reach;
        if (reach)
            spread_reach(find_or_add_name(&names, span_of(path_givers[i].name)), reach);
    }
    TABLE_FOREACH (struct name, name, &names) {
        if (!name->reach)
            continue;
        table_remove(&names, name);
        table_add(&giving_paths, name, name->entry.key);
    }
    char *use = NULL;
    for (size_t i = 0; i < texts->count && !use; i++)
        if (texts->items[i].moves || !is_standard_header(texts->items[i].title))
            use = find_use(&giving_paths, &texts->items[i]);
    if (!use && may_paste_file_macro(texts))
        use = xformat("it may paste __FILE__ together");
    return use;
}
