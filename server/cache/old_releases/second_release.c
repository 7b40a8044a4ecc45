#include "server/cache/old_releases/second_release.h"

#include "rewrite/lexer.h"
#include "server/manifest/pasted_names.h"

static bool may_paste_date(const struct request *request)
{
    struct pasting pasting = {0};
    pasting_add_request(&pasting, request);
    bool makes_date = pasting_makes_date(&pasting);
    pasting_free(&pasting);
    return makes_date;
}

static bool has_computed_include(struct span source)
{
    struct lexer lexer = lexer_start(source);
    for (struct token token; (token = lexer_next(&lexer)).kind != TOKEN_END;) {
        if (token.kind != TOKEN_DIRECTIVE)
            continue;
        token = lexer_next(&lexer);
        if (token_is(&token, "include") && lexer_next(&lexer).kind == TOKEN_NAME)
            return true;
    }
    return false;
}

/* Release 0.2 wrote each -D that a snapshot lacked into the source as a #define. A source that
 * included itself, which takes an #include of a macro, then met that #define twice. */
static bool may_reread_late_macro(const struct request *request)
{
    for (size_t i = 0; i < request->options.count; i++)
        if (span_starts(request->options.items[i], span_of("-D")) ||
            span_starts(request->options.items[i], span_of("--define-macro")))
            return has_computed_include(request->source);
    return false;
}

const char *second_release_fault(const struct request *request, bool had_snapshots)
{
    if (request->toolchain.compiler->id == COMPILER_NVCC)
        return "did not track all that nvcc's steps depend on";
    if (request->toolchain.compiler->id == COMPILER_HIPRTC && !request->links)
        return "could give hiprtc's code other names of files and types";
    if (request->scratch)
        return "let a program see the stand-in for its temporary directory";
    if (had_snapshots && may_reread_late_macro(request))
        return "could apply a -D twice to a source that includes itself";
    if (may_paste_date(request))
        return "did not notice a __DATE__ or __TIME__ that is pasted together";
    return NULL;
}
