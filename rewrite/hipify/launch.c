/* k<<<g, b>>>(x) becomes hipLaunchKernelGGL(k, dim3(g), dim3(b), 0, 0, x).
 *
 * The parts already stand in that order, so only the punctuation between them changes. Whatever
 * they hold stays on its line and is translated like any other code. */
#include "rewrite/hipify/pass.h"

enum { GRID, BLOCK, SHARED_BYTES, STREAM, SETTINGS };

struct launch {
    const struct token *kernel;
    const struct token *open, *open_last;   /* <<<, or << and < */
    const struct token *close, *close_last; /* the run of `>` that ends with the launch's three */
    struct setting {
        const struct token *first;
        bool has_comma; /* in template arguments, where a macro would split it */
    } settings[SETTINGS];
    int count;
};

/* How many template argument lists a token can close. */
static int closings(const struct token *token)
{
    return token_is(token, ">") + 2 * token_is(token, ">>") + 3 * token_is(token, ">>>");
}

/* Another launch stops a search in either form, so that a second run finds nothing new. A bracket
 * that has no partner would take one of the new ones. */
static bool stops_search(const struct token *token)
{
    return token->kind == TOKEN_END || token->kind == TOKEN_DIRECTIVE ||
           token->kind == TOKEN_DIRECTIVE_END || token_among(token, "; <<< hipLaunchKernelGGL") ||
           (!token->reach && token_among(token, "( ) [ ] { }"));
}

/* ---- Backwards, to where the kernel's expression starts. ---- */

static const struct token *template_opener(const struct token *closer)
{
    int depth = 0;
    const struct token *token = closer;
    for (int steps = 0; steps < SEARCH_LIMIT; steps++, token--) {
        if (stops_search(token) || token->reach > 0)
            return NULL;
        depth += closings(token) - token_is(token, "<");
        if (!depth)
            return token;
        if (token->reach < 0)
            token = token_partner(token);
    }
    return NULL;
}

/* Whether a `(`, `[` or `::` after this token would carry on an expression. */
static bool ends_operand(const struct pass *pass, const struct token *token)
{
    if (pass->body && token < pass->body)
        return false;
    if (token->kind == TOKEN_NAME)
        return !token_among(token, "else do return");
    if (token_is(token, ")") && token_partner(token))
        return !token_among(token_partner(token) - 1, "if constexpr while for switch _Pragma");
    return token_is(token, "]") || closings(token);
}

/* `token` is its last. Returns NULL if this is no expression. */
static const struct token *kernel_start(const struct pass *pass, const struct token *token)
{
    for (int steps = 0; steps < SEARCH_LIMIT && (!pass->body || token >= pass->body); steps++) {
        if (closings(token)) {
            if (!(token = template_opener(token)))
                return NULL;
            token--;
        } else if (token_among(token, ") ]") && token_partner(token)) {
            token = token_partner(token);
            if (token_among(token - 1, ">>> hipLaunchKernelGGL")) /* another launch */
                return NULL;
            if (!ends_operand(pass, token - 1))
                return token;
            token--;
        } else if (token->kind == TOKEN_NAME || token->kind == TOKEN_NUMBER) {
            const struct token *joint = token - 1 - token_is(token - 1, "template");
            if (!token_among(joint, ":: . -> ##"))
                return token;
            if (token_is(joint, "::") && !ends_operand(pass, joint - 1))
                return joint;
            token = joint - 1;
        } else {
            return NULL;
        }
    }
    return NULL;
}

/* ---- Forwards, through the settings. ---- */

/* Without types, `a < b, c > d` can only be told from template arguments by what is in and after
 * it. Returns the token that closes them, or NULL. */
static const struct token *template_closer(const struct token *opener, bool *has_comma)
{
    int depth = 0;
    bool comma = false;
    const struct token *token = opener;
    for (int steps = 0; steps < SEARCH_LIMIT; steps++, token++) {
        if (stops_search(token) || token->reach < 0 || token_is(token, "?"))
            return NULL;
        comma |= token_is(token, ",");
        depth += token_is(token, "<") - closings(token);
        const struct token *next = token + 1;
        if (depth <= 0) {
            bool meets_end = depth && depth - closings(next) == -3 && closings(next);
            if (!meets_end && (depth || next->kind == TOKEN_NAME || next->kind == TOKEN_NUMBER))
                return NULL;
            *has_comma |= comma;
            return meets_end ? token - 1 : token;
        }
        if (token->reach > 0)
            token = token_partner(token);
    }
    return NULL;
}

/* Counts settings past the fourth too. Fails if the launch has no end. */
static bool read_settings(struct launch *launch)
{
    struct setting extra, *setting = &launch->settings[0];
    const struct token *token = launch->open_last + 1;
    *setting = (struct setting){.first = token};
    launch->count = 1;
    for (int steps = 0; steps < SEARCH_LIMIT * SETTINGS; steps++, token++) {
        const struct token *closer = NULL;
        if (stops_search(token) || token->reach < 0)
            break;
        if (closings(token) && closings(token) + closings(token + 1) >= 3) {
            launch->close = token;
            launch->close_last = token + !!closings(token + 1);
            return true;
        }
        if (token_is(token, ",")) {
            setting = launch->count < SETTINGS ? &launch->settings[launch->count] : &extra;
            *setting = (struct setting){.first = token + 1};
            launch->count++;
        } else if (token_is(token, "<") && token[-1].kind == TOKEN_NAME) {
            closer = template_closer(token, &setting->has_comma);
        } else if (token->reach > 0) {
            closer = token_partner(token);
        }
        token = closer ? closer : token;
    }
    return false;
}

/* ---- The changes. ---- */

static void replace_tightly(struct pass *pass, const struct token *token, const char *text)
{
    struct change *change = pass_change(pass, token);
    change->instead = text;
    change->tight = true;
}

static bool has_bare_comma(const struct token *token, const struct token *end)
{
    for (; token < end; token += (token->reach > 0 ? token->reach : 1))
        if (token_among(token, ", __VA_ARGS__"))
            return true;
    return false;
}

/* What opens the brackets that a setting needs, or NULL. */
static const char *wrapper_of(const struct launch *launch, int index, const struct token *end)
{
    const struct token *first = launch->settings[index].first;
    if (index > BLOCK)
        return launch->settings[index].has_comma ? "(" : NULL;
    return token_is(first, "dim3") && token_is(first + 1, "(") &&
                   token_partner(first + 1) == end - 1
               ? NULL
               : "dim3(";
}

static void rewrite(struct pass *pass, const struct launch *launch)
{
    static const char *const defaults[] = {[2] = ", 0, 0", [3] = ", 0", [4] = ""};
    static const char *const leftovers[2][4] = {{"", ">", ">>", ">>>"}, {")", ">)", ">>)", ">>>)"}};
    bool is_guarded = has_bare_comma(launch->kernel, launch->open);
    pass_change(pass, launch->kernel)->before =
        is_guarded ? "hipLaunchKernelGGL(HIP_KERNEL_NAME(" : "hipLaunchKernelGGL(";
    replace_tightly(pass, launch->open_last, "");
    replace_tightly(pass, launch->open, is_guarded ? "), " : ", ");
    pass_change(pass, launch->open_last + 1)->tight = true;

    bool is_wrapped = false;
    for (int i = 0; i < launch->count; i++) {
        bool is_last = i == launch->count - 1;
        const struct token *end = is_last ? launch->close : launch->settings[i + 1].first - 1;
        const char *wrapper = wrapper_of(launch, i, end);
        is_wrapped = wrapper;
        if (wrapper)
            pass_change(pass, launch->settings[i].first)->before = wrapper;
        if (wrapper && !is_last)
            replace_tightly(pass, end, "),");
    }

    int spare = closings(launch->close) - 3;
    if (launch->close_last != launch->close)
        spare += closings(launch->close_last);
    replace_tightly(pass, launch->close_last, "");
    replace_tightly(pass, launch->close, leftovers[is_wrapped][spare]);
    pass_change(pass, launch->close)->ending = span_of(defaults[launch->count]);

    const struct token *call = launch->close_last + 1;
    replace_tightly(pass, call, token_is(call + 1, ")") ? "" : ", ");
    if (call[1].kind != TOKEN_END)
        pass_change(pass, call + 1)->tight = true;
}

/* Whether it is a parenthesis that groups, and not one of a macro's call. */
static bool groups(const struct pass *pass, const struct token *token)
{
    const struct token *open = token_is(token, ")") ? token_partner(token) : token;
    return open && token_is(open, "(") && !ends_operand(pass, open - 1);
}

/* `end` closes its arguments, or is NULL. */
static bool is_in_expression(const struct pass *pass, const struct token *kernel,
                             const struct token *end)
{
    const struct token *before = kernel - 1;
    return token_among(before, "return ?") ||
           (token_is(before, ":") && token_is(before - 1, ")")) ||
           (token_is(before, ")") && token_is(before - 1, "void")) ||
           (token_is(before, "(") && groups(pass, before)) ||
           (end && (token_is(end + 1, ":") || (token_is(end + 1, ")") && groups(pass, end + 1))));
}

/* Why a launch must keep its form, or NULL. */
static const char *obstacle(const struct pass *pass, const struct launch *launch, bool is_closed)
{
    if (!is_closed || !launch->kernel || !token_is(launch->close_last + 1, "("))
        return "it does not stand here whole";
    if (launch->count == 1 || token_is(launch->settings[BLOCK].first, "__VA_ARGS__") ||
        token_is(launch->close - 1, "__VA_ARGS__"))
        return "a macro hides how many settings it has";
    if (launch->kernel != pass->body &&
        is_in_expression(pass, launch->kernel, token_partner(launch->close_last + 1)))
        return "it is part of an expression, and hipLaunchKernelGGL is a statement";
    return NULL;
}

static bool has_empty_setting(const struct launch *launch)
{
    for (int i = 0; i < launch->count; i++)
        if (launch->settings[i].first == launch->close || token_is(launch->settings[i].first, ","))
            return true;
    return false;
}

void launch_visit(struct pass *pass, const struct token *punctuator)
{
    bool is_split = token_is(punctuator, "<<") && token_is(punctuator + 1, "<");
    if ((!is_split && !token_is(punctuator, "<<<")) || token_is(punctuator - 1, "operator"))
        return;
    struct launch launch = {.kernel = kernel_start(pass, punctuator - 1),
                            .open = punctuator,
                            .open_last = punctuator + is_split};
    bool is_closed = read_settings(&launch);
    const char *reason;
    if (is_closed && (launch.count > SETTINGS || has_empty_setting(&launch)))
        diagnose(pass->diagnostics, SEVERITY_ERROR, punctuator->line,
                 "a launch takes a grid, a block, and optionally shared bytes and a stream");
    else if ((reason = obstacle(pass, &launch, is_closed)))
        diagnose(pass->diagnostics, SEVERITY_WARNING, punctuator->line,
                 "this launch keeps its <<< >>>, which hipcc accepts: %s", reason);
    else
        rewrite(pass, &launch);
}

/* HIP reads the second bound as waves for each execution unit, where CUDA reads blocks for each
 * multiprocessor. It only guides the optimiser, so none is better than a wrong one. */
void launch_visit_bounds(struct pass *pass, const struct token *name)
{
    const struct token *end = token_is(name + 1, "(") ? token_partner(name + 1) : NULL;
    if (!end || end - name > SEARCH_LIMIT || (pass->body && name < pass->body))
        return;
    const struct token *token = name + 2;
    for (; token < end && !token_is(token, ","); token++) {
        const struct token *closer =
            token_is(token, "<") ? template_closer(token, &(bool){0}) : token_partner(token);
        token = closer > token ? closer : token;
    }
    for (const struct token *rest = token; rest < end; rest++)
        if (rest->in_directive != name->in_directive)
            return;
    if (token < end)
        diagnose(pass->diagnostics, SEVERITY_NOTE, token->line,
                 "__launch_bounds__ keeps only its first argument; HIP gives the second another "
                 "meaning");
    for (; token < end; token++)
        *pass_change(pass, token) = (struct change){.instead = "", .tight = true};
}
