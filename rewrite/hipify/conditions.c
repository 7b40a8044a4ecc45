/* Translates the macros by which a source asks which compiler is reading it, and whether for the
 * host or the device. */
#include "rewrite/hipify/pass.h"

/* ---- __CUDA_ARCH__, which says both "this is device code" and "for this GPU". ---- */

/* Whether this use of __CUDA_ARCH__ tests only that the macro is defined or nonzero. */
static bool asks_only_whether_defined(const struct pass *pass, const struct token *name)
{
    const struct token *before = name - 1, *after = name + 1;
    if (token_among(before, "defined ifdef ifndef elifdef elifndef") ||
        (token_is(before, "(") && token_is(before - 1, "defined")))
        return true;
    if (!pass->directive || pass->body)
        return false;
    if (token_among(after, "> == !=") && token_is(after + 1, "0"))
        after += 2;
    while (token_is(before, "(") && token_is(after, ")"))
        before--, after++;
    return token_among(before, "if elif ( ! && ||") &&
           (after->kind == TOKEN_DIRECTIVE_END || token_among(after, ") && ||"));
}

/* A condition that tests the macro's value is left entirely alone. Translating half of
 * `defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 600` would make every AMD GPU look like NVIDIA's
 * oldest. */
void conditions_visit_architecture(struct pass *pass, const struct token *first,
                                   const struct token *last)
{
    for (const struct token *token = first; token <= last; token++) {
        if (token_is(token, "__CUDA_ARCH__") && !asks_only_whether_defined(pass, token)) {
            pass_warn(pass, TOPIC_VERSION, token,
                      "has no value on an AMD GPU; this use is left as it is, and finds it "
                      "undefined");
            return;
        }
    }
    for (const struct token *token = first; token <= last; token++)
        if (token_is(token, "__CUDA_ARCH__") && !pass_is_settled(pass, token))
            pass_change(pass, token)->instead = "__HIP_DEVICE_COMPILE__";
}

/* ---- Conditionals that have a branch for each vendor. ---- */

/* Whether `hash` opens an #if or #elif that tests a macro of HIP's. */
static bool asks_for_hip(const struct token *hash)
{
    if (hash->kind != TOKEN_DIRECTIVE ||
        !token_among(hash + 1, "if ifdef ifndef elif elifdef elifndef"))
        return false;
    for (const struct token *token = hash; token->kind != TOKEN_DIRECTIVE_END; token++)
        if (token_among(token, "__HIP__ __HIPCC__ __HIPCC_RTC__ __HIP_DEVICE_COMPILE__ "
                               "__HIP_PLATFORM_AMD__ __HIP_PLATFORM_HCC__ __AMDGCN__ __AMDGPU__"))
            return true;
    return false;
}

/* Marks CUDA's macros in the directive at `hash` as not to be translated, unless negated. */
static void keep_tests_for_cuda(struct pass *pass, const struct token *hash)
{
    for (const struct token *token = hash; token->kind != TOKEN_DIRECTIVE_END; token++) {
        if (!token_among(token, "__CUDACC__ __CUDACC_RTC__ __CUDA_ARCH__"))
            continue;
        const struct token *before = token - 1;
        while (token_among(before, "( defined"))
            before--;
        pass_change(pass, token)->is_kept = !token_among(before, "! ifndef elifndef");
    }
}

/* Translating `#ifdef __CUDACC__` above an `#elif defined(__HIPCC__)` would give an AMD GPU the
 * branch that was written for NVIDIA. This walk goes backwards, so as to meet HIP's branch
 * first. */
void conditions_keep_hip_branches(struct pass *pass)
{
    ARRAY(bool) open = {0}; /* for each open conditional: whether a later branch is HIP's */
    for (size_t i = pass->tokens.count; i--;) {
        const struct token *hash = &pass->tokens.items[i], *keyword = hash + 1;
        if (hash->kind != TOKEN_DIRECTIVE)
            continue;
        if (token_is(keyword, "endif")) {
            ARRAY_PUSH(&open, false);
        } else if (open.count &&
                   token_among(keyword, "if ifdef ifndef elif elifdef elifndef else")) {
            /* An #else is HIP's branch if a test for HIP follows directly. */
            const struct token *test = hash;
            if (token_is(keyword, "else"))
                test = token_partner(hash) + 1;
            if (open.items[open.count - 1])
                keep_tests_for_cuda(pass, hash);
            else if (asks_for_hip(test))
                open.items[open.count - 1] = true;
            if (token_among(keyword, "if ifdef ifndef"))
                open.count--;
        }
    }
    pass->changes.failed |= open.failed;
    ARRAY_FREE(&open);
}
