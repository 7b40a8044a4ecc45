#include "server/manifest/request_paths.h"

#include "rewrite/lexer.h"
#include "server/base/alloc.h"

struct respelling {
    const struct request *request;
    msgpack_zone *arena;
    path_speller *respell;
    void *context;
    struct buffer rewritten; /* the new form of the text in hand */
    bool changed;
};

/* Returns a copy of the rewritten text in the arena, or `original` if the two are equal. Empties
 * the buffer for the next text. */
static struct span finish_text(struct respelling *respelling, struct span original)
{
    struct span rewritten = xspan(&respelling->rewritten);
    struct span text = original;
    if (!span_equal(rewritten, original)) {
        if (!arena_join(respelling->arena, JOINED(rewritten), &text))
            out_of_memory();
        respelling->changed = true;
    }
    respelling->rewritten.size = 0;
    return text;
}

/* Respells the path that follows the first `start` bytes of `text`, if that path is absolute. */
static struct span respell_ending(struct respelling *respelling, struct span text, size_t start,
                                  enum path_site site)
{
    if (!span_starts(span_from(text, start), span_of("/")))
        return text;
    buffer_append(&respelling->rewritten, text.data, start);
    respelling->respell(respelling->context, span_from(text, start), site, &respelling->rewritten);
    return finish_text(respelling, text);
}

/* Whether `text` may include a header by an absolute path. This scan spares nearly every text the
 * lexer. */
static bool may_include_absolutely(struct span text)
{
    for (const char *found; text.size && (found = memmem(text.data, text.size, "include", 7));) {
        text = span_from(text, (size_t)(found - text.data) + strlen("include"));
        while (text.size && strchr(" \t(", text.data[0]))
            text = span_from(text, 1);
        if (span_starts(text, span_of("\"/")) || span_starts(text, span_of("</")))
            return true;
    }
    return false;
}

static struct span respell_directives(struct respelling *respelling, struct span text)
{
    if (!may_include_absolutely(text))
        return text;
    struct lexer lexer = lexer_start(text);
    const char *copied = text.data;
    for (struct token token; (token = lexer_next(&lexer)).kind != TOKEN_END;) {
        if (token.kind != TOKEN_HEADER || token.spliced || token.text.size < 3 ||
            token.text.data[1] != '/')
            continue;
        struct span path = {token.text.data + 1, token.text.size - 2};
        buffer_append(&respelling->rewritten, copied, (size_t)(path.data - copied));
        respelling->respell(respelling->context, path, SITE_DIRECTIVE, &respelling->rewritten);
        copied = path.data + path.size;
    }
    buffer_append(&respelling->rewritten, copied, (size_t)(text.data + text.size - copied));
    return finish_text(respelling, text);
}

/* Respells the path in option `index`, if there is a path. The path may follow the option's name
 * directly, after "=", or as the next option. */
static struct span respell_option(struct respelling *respelling, struct spans options, size_t index)
{
    const struct compiler *compiler = respelling->request->toolchain.compiler;
    const char *const *names[] = {
        [SITE_DIRECTORY] = compiler->directory_options, [SITE_FILE] = compiler->file_options};
    struct span option = options.items[index];
    for (enum path_site site = 0; site < COUNT_OF(names); site++) {
        for (const char *const *name = names[site]; name && *name; name++) {
            if (index && span_is(options.items[index - 1], *name))
                return respell_ending(respelling, option, 0, site);
            if (!span_starts(option, span_of(*name)))
                continue;
            size_t start = strlen(*name);
            if (span_starts(span_from(option, start), span_of("=/")))
                start++;
            if (span_starts(span_from(option, start), span_of("/")))
                return respell_ending(respelling, option, start, site);
        }
    }
    return option;
}

static struct span respell_name(struct respelling *respelling, struct spans names, size_t index)
{
    return respell_ending(respelling, names.items[index], 0, SITE_FILE);
}

static struct span respell_text(struct respelling *respelling, struct spans texts, size_t index)
{
    return respell_directives(respelling, texts.items[index]);
}

/* Applies `respell` to each item of `list`. The list is copied to the arena at the first change. */
static struct spans respell_list(struct respelling *respelling, struct spans list,
                                 struct span (*respell)(struct respelling *, struct spans, size_t))
{
    struct spans rewritten = list;
    for (size_t i = 0; i < list.count; i++) {
        struct span item = respell(respelling, list, i);
        if (item.data == list.items[i].data)
            continue;
        if (rewritten.items == list.items) {
            rewritten.items = msgpack_zone_malloc(respelling->arena, list.count * sizeof item);
            if (!rewritten.items)
                out_of_memory();
            memcpy(rewritten.items, list.items, list.count * sizeof item);
        }
        rewritten.items[i] = item;
    }
    return rewritten;
}

bool request_respell(struct request *request, msgpack_zone *arena, path_speller *respell,
                     void *context)
{
    struct respelling respelling = {request, arena, respell, .context = context};
    request->options = respell_list(&respelling, request->options, respell_option);
    request->name = respell_ending(&respelling, request->name, 0, SITE_FILE);
    request->real_name = respell_ending(&respelling, request->real_name, 0, SITE_FILE);
    request->source = respell_directives(&respelling, request->source);
    request->header_names = respell_list(&respelling, request->header_names, respell_name);
    request->header_texts = respell_list(&respelling, request->header_texts, respell_text);
    buffer_free(&respelling.rewritten);
    return respelling.changed;
}
