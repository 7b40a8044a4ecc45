/* Warns about inline PTX, which cannot be translated. */
#include "rewrite/hipify/pass.h"

/* Nearly every PTX instruction contains a dot, as in mov.u32. Host and AMD instructions do not. */
static bool looks_like_ptx(struct span text)
{
    for (size_t i = 1; i + 1 < text.size; i++)
        if (text.data[i] == '.' && text.data[i - 1] >= 'a' && text.data[i + 1] >= 'a')
            return true;
    return span_contains(text, "\"trap;") || span_contains(text, "\"exit;") ||
           span_contains(text, "\"brkpt;");
}

void assembly_visit(struct pass *pass, const struct token *keyword)
{
    const struct token *token = keyword + 1;
    if (token_among(token, "volatile __volatile __volatile__"))
        token++;
    if (!token_is(token, "("))
        return;
    /* The instructions may be several strings, with macros and stringized arguments between. */
    while ((++token)->kind == TOKEN_STRING || token->kind == TOKEN_NAME || token_is(token, "#")) {
        if (token->kind == TOKEN_STRING && looks_like_ptx(token->text)) {
            pass_warn(pass, TOPIC_PTX, keyword,
                      "holds inline PTX, which an AMD GPU cannot run; it is left as it is");
            return;
        }
    }
}
