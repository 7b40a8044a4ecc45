#include "server/worker/compilers/header_search.h"

#include <ar.h>
#include <elf.h>

#include "common/files.h"
#include "rewrite/lexer.h"
#include "server/base/alloc.h"
#include "server/worker/trace/standard_header.h"

typedef bool text_test(struct span text, const char *part);

/* Toolkits wrap the operator in macros such as _CCCL_HAS_INCLUDE. */
static bool mentions_has_include(struct span text)
{
    return span_contains(text, "has_include") || span_contains(text, "HAS_INCLUDE");
}

/* Whether `operand`, the first token of a header's name, may stand for a path that holds `part`. */
static bool may_hold(const struct token *operand, const char *part)
{
    bool is_literal = operand->kind == TOKEN_HEADER || operand->kind == TOKEN_STRING;
    return !is_literal || operand->spliced || span_contains(operand->text, part);
}

static bool text_may_test_for(struct span text, const char *part)
{
    if (!mentions_has_include(text))
        return false;
    struct lexer lexer = lexer_start(text);
    bool in_definition = false;
    for (struct token token; (token = lexer_next(&lexer)).kind != TOKEN_END;) {
        if (token.kind == TOKEN_DIRECTIVE_END) {
            in_definition = false;
        } else if (token.in_directive && !in_definition && token_is(&token, "define")) {
            in_definition = true;
            lexer_next(&lexer); /* the macro's own name */
        } else if (token.kind == TOKEN_NAME && mentions_has_include(token.text)) {
            struct lexer ahead = lexer;
            struct token next = lexer_next(&ahead);
            struct token operand = lexer_next(&ahead);
            if (token_is(&next, "(") && may_hold(&operand, part))
                return true;
            /* The macro is another name for the operator. */
            if (in_definition && next.kind == TOKEN_DIRECTIVE_END)
                return true;
        }
    }
    return false;
}

static bool text_may_name(struct span text, const char *part)
{
    if (span_contains(text, part) || text_may_test_for(text, part))
        return true;
    struct lexer lexer = lexer_start(text);
    for (struct token token; (token = lexer_next(&lexer)).kind != TOKEN_END;) {
        if (token.kind != TOKEN_DIRECTIVE)
            continue;
        token = lexer_next(&lexer);
        if (!TOKEN_IS_ANY(&token, "include", "include_next", "import"))
            continue;
        token = lexer_next(&lexer);
        if (may_hold(&token, part))
            return true;
    }
    return false;
}

static bool is_searched(const struct request *request, const struct dependency *dependency)
{
    struct span path = span_of(dependency->path);
    return dependency->read && !dependency->is_code && !span_equal(path, request->name) &&
           !is_standard_header(path) && !span_starts(path, path_directory(request->command));
}

static bool any_text_passes(const struct request *request, const struct manifest *manifest,
                            text_test *test, const char *part)
{
    bool passes = test(request->source, part);
    for (size_t i = 0; i < manifest->count && !passes; i++) {
        if (!is_searched(request, &manifest->dependencies[i]))
            continue;
        struct buffer text = {0};
        if (!file_read(manifest->dependencies[i].path, &text))
            passes = true;
        else if (!span_starts(xspan(&text), span_of(ELFMAG)) &&
                 !span_starts(xspan(&text), span_of(ARMAG)))
            passes = test(xspan(&text), part);
        buffer_free(&text);
    }
    return passes;
}

bool headers_may_test_for(const struct request *request, const struct manifest *manifest,
                          const char *part)
{
    return any_text_passes(request, manifest, text_may_test_for, part);
}

bool headers_may_name(const struct request *request, const struct manifest *manifest,
                      const char *part)
{
    return any_text_passes(request, manifest, text_may_name, part);
}
