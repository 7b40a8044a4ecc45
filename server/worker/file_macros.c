#include "server/worker/file_macros.h"

#include "rewrite/lexer.h"
#include "server/base/alloc.h"
#include "server/base/table.h"
#include "server/manifest/pasted_names.h"
#include "server/worker/compilers/standard_header.h"

/* Whose path a name can give. */
enum reach {
    THIS_FILE = 1 << 0,
    ANY_FILE = 1 << 1, /* as a default argument gives its caller's */
};

struct name {
    struct table_entry entry;
    unsigned reach;
    struct buffer users; /* the macros whose bodies have it, as pointers */
};

/* The compilers' own headers, which no one can read here, define the two kinds of assert. */
static const struct {
    const char *name;
    unsigned reach;
    unsigned clang_reach; /* where the names of types, and so of functions, can hold a path */
} origins[] = {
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

static struct name *name_for(struct table *names, struct span text)
{
    struct name *name = table_find(names, text);
    if (!name) {
        name = NEW(struct name);
        table_add(names, name, span_of(xstring(text)));
    }
    return name;
}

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
        struct name *macro = name_for(names, token_spelling(&token, &scratch));
        while (token.in_directive && token.kind != TOKEN_DIRECTIVE_END) {
            token = lexer_next(&lexer);
            if (token.kind == TOKEN_NAME)
                buffer_append(&name_for(names, token_spelling(&token, &scratch))->users, &macro,
                              sizeof(struct name *));
        }
    }
    buffer_free(&scratch);
}

static void spread(struct name *origin, unsigned reach)
{
    struct buffer pending = {0};
    buffer_append(&pending, &origin, sizeof(struct name *));
    while (xspan(&pending).size) {
        pending.size -= sizeof(struct name *);
        struct name *name = *(struct name **)(void *)(pending.data + pending.size);
        if (name->reach & reach)
            continue;
        name->reach |= reach;
        buffer_append(&pending, name->users.data, xspan(&name->users).size);
    }
    buffer_free(&pending);
}

/* No directive puts what it expands into the code. */
static char *find_use(const struct table *names, const struct compiled_text *text)
{
    struct lexer lexer = lexer_start(text->text);
    struct buffer scratch = {0};
    const struct name *found = NULL;
    for (struct token token; !found && (token = lexer_next(&lexer)).kind != TOKEN_END;) {
        const struct name *name = token.kind == TOKEN_NAME && !token.in_directive
                                      ? table_find(names, token_spelling(&token, &scratch))
                                      : NULL;
        if (name && name->reach & (text->moves ? THIS_FILE | ANY_FILE : ANY_FILE))
            found = name;
    }
    buffer_free(&scratch);
    return found ? xformat("%.*s uses %.*s, which can give a path", SPAN_ARG(text->title),
                           SPAN_ARG(found->entry.key))
                 : NULL;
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
    struct table reaching = {0}; /* the few that matter, which are quicker to look among */
    for (size_t i = 0; i < texts->count; i++)
        read_macros(&names, texts->items[i].text);
    for (size_t i = 0; i < COUNT_OF(origins); i++) {
        unsigned reach = compiler->names_types_by_file ? origins[i].clang_reach : origins[i].reach;
        if (reach)
            spread(name_for(&names, span_of(origins[i].name)), reach);
    }
    TABLE_FOREACH (struct name, name, &names) {
        if (!name->reach)
            continue;
        table_remove(&names, name);
        table_add(&reaching, name, name->entry.key);
    }
    char *use = NULL;
    for (size_t i = 0; i < texts->count && !use; i++)
        if (texts->items[i].moves || !is_standard_header(texts->items[i].title))
            use = find_use(&reaching, &texts->items[i]);
    if (!use && may_paste_file_macro(texts))
        use = xformat("it may paste __FILE__ together");
    return use;
}
