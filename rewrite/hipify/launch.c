/* Rewrites kernel launches: k<<<g, b>>>(x) becomes hipLaunchKernelGGL(k, dim3(g), dim3(b), 0, 0,
 * x). The values between <<< and >>> are called the launch's settings here.
 *
 * The kernel, the settings and the arguments are already in the right order, so only the
 * punctuation between them changes. Each part stays on its line, and is translated like any other
 * code. */
#include "rewrite/hipify/pass.h"

enum { GRID, BLOCK, SHARED_BYTES, STREAM, SETTING_COUNT };

struct launch {
    const struct token *kernel;
    const struct token *open, *open_last;   /* both the `<<<`; or a `<<` and a `<` */
    const struct token *close, *close_last; /* the run of `>` whose last three close the settings */
    struct setting {
        const struct token *first;
        bool has_comma; /* has a comma in template arguments, at which a macro would split */
    } settings[SETTING_COUNT];
    int count;
    int spare_angles; /* how many `>` of the closing run belong to the last setting's templates */
};

/* Returns how many template argument lists `token` can close. */
static int count_closing_angles(const struct token *token)
{
    if (token_is(token, ">"))
        return 1;
    if (token_is(token, ">>"))
        return 2;
    if (token_is(token, ">>>"))
        return 3;
    return 0;
}

/* Whether a search for the parts of a launch must stop at `token`. Another launch stops the search
 * both before and after translation, so that translating twice finds nothing new. An unpaired
 * bracket stops the search, because that bracket would pair with an inserted parenthesis. */
static bool stops_search(const struct token *token)
{
    return token->kind == TOKEN_END || token->kind == TOKEN_DIRECTIVE ||
           token->kind == TOKEN_DIRECTIVE_END || token_among(token, "; <<< hipLaunchKernelGGL") ||
           (!token->reach && token_among(token, "( ) [ ] { }"));
}

/* ---- Searching backwards, for the start of the kernel's expression. ---- */

/* Returns the `<` that matches `closer`, or NULL. */
static const struct token *template_opener(const struct token *closer)
{
    int depth = 0;
    const struct token *token = closer;
    for (int steps = 0; steps < SEARCH_LIMIT; steps++, token--) {
        if (stops_search(token) || token->reach > 0)
            return NULL;
        depth += count_closing_angles(token);
        if (token_is(token, "<"))
            depth--;
        if (!depth)
            return token;
        if (token->reach < 0)
            token = token_partner(token);
    }
    return NULL;
}

/* Whether a `(`, `[` or `::` after `token` would continue an expression. */
static bool ends_operand(const struct pass *pass, const struct token *token)
{
    if (pass->body && token < pass->body)
        return false;
    if (token->kind == TOKEN_NAME)
        return !token_among(token, "else do return");
    if (token_is(token, ")") && token_partner(token))
        return !token_among(token_partner(token) - 1, "if constexpr while for switch _Pragma");
    return token_is(token, "]") || count_closing_angles(token);
}

/* Returns the first token of the kernel's expression, whose last token is `token`. Returns NULL if
 * no expression ends there. */
static const struct token *kernel_start(const struct pass *pass, const struct token *token)
{
    for (int steps = 0; steps < SEARCH_LIMIT && (!pass->body || token >= pass->body); steps++) {
        if (count_closing_angles(token)) {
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
            const struct token *connector = token - 1;
            if (token_is(connector, "template"))
                connector--;
            if (!token_among(connector, ":: . -> ##"))
                return token;
            if (token_is(connector, "::") && !ends_operand(pass, connector - 1))
                return connector;
            token = connector - 1;
        } else {
            return NULL;
        }
    }
    return NULL;
}

/* ---- Searching forwards, through the settings. ---- */

/* Returns the last token of the template arguments that `opener` opens, or NULL if `opener` seems
 * to be a comparison. Sets `*has_comma` if the arguments contain a comma. Without types, `a < b, c
 * > d` can be told from template arguments only by the tokens inside and after. */
static const struct token *template_closer(const struct token *opener, bool *has_comma)
{
    int depth = 0;
    bool comma = false;
    const struct token *token = opener;
    for (int steps = 0; steps < SEARCH_LIMIT; steps++, token++) {
        if (stops_search(token) || token->reach < 0 || token_is(token, "?"))
            return NULL;
        comma |= token_is(token, ",");
        if (token_is(token, "<"))
            depth++;
        depth -= count_closing_angles(token);
        const struct token *next = token + 1;
        if (depth <= 0) {
            /* The template's `>` may share a token with the launch's `>>>`. */
            bool meets_end =
                depth && depth - count_closing_angles(next) == -3 && count_closing_angles(next);
            if (!meets_end && (depth || next->kind == TOKEN_NAME || next->kind == TOKEN_NUMBER))
                return NULL;
            *has_comma |= comma;
            if (meets_end)
                return token - 1;
            return token;
        }
        token = token_group_end(token);
    }
    return NULL;
}

/* Finds the settings and the closing `>>>` of `launch`. Settings past the fourth are counted but
 * not stored. Returns false if the launch has no `>>>`. */
static bool read_settings(struct launch *launch)
{
    struct setting extra, *setting = &launch->settings[0];
    const struct token *token = launch->open_last + 1;
    *setting = (struct setting){.first = token};
    launch->count = 1;
    for (int steps = 0; steps < SEARCH_LIMIT * SETTING_COUNT; steps++, token++) {
        const struct token *closer = NULL;
        if (stops_search(token) || token->reach < 0)
            break;
        int here = count_closing_angles(token);
        int next = count_closing_angles(token + 1);
        if (here && here + next >= 3) {
            launch->spare_angles = here + next - 3;
            launch->close = token;
            launch->close_last = token;
            if (next)
                launch->close_last++;
            return true;
        }
        if (token_is(token, ",")) {
            setting = &extra;
            if (launch->count < SETTING_COUNT)
                setting = &launch->settings[launch->count];
            *setting = (struct setting){.first = token + 1};
            launch->count++;
        } else if (token_is(token, "<") && token[-1].kind == TOKEN_NAME) {
            closer = template_closer(token, &setting->has_comma);
        } else if (token->reach > 0) {
            closer = token_partner(token);
        }
        if (closer)
            token = closer;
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

/* Whether the tokens up to `end` have a comma outside brackets, or may expand to such a comma. */
static bool has_bare_comma(const struct token *token, const struct token *end)
{
    for (; token < end; token = token_group_end(token) + 1)
        if (token_among(token, ", __VA_ARGS__"))
            return true;
    return false;
}

/* Returns the text that opens the parentheses which setting `index` needs, or NULL if the setting
 * needs none. `end` is the token after the setting. */
static const char *wrapper_of(const struct launch *launch, int index, const struct token *end)
{
    const struct token *first = launch->settings[index].first;
    if (index == GRID || index == BLOCK) {
        if (token_is(first, "dim3") && token_closing_parenthesis(first + 1) == end - 1)
            return NULL;
        return "dim3(";
    }
    if (launch->settings[index].has_comma)
        return "(";
    return NULL;
}

static void rewrite_launch(struct pass *pass, const struct launch *launch)
{
    /* The omitted settings, by the number of settings given. */
    static const char *const defaults[] = {[2] = ", 0, 0", [3] = ", 0", [4] = ""};
    /* What replaces the closing run of `>`, by `spare_angles`. The second row is for a last setting
     * that is wrapped, and so needs a `)`. */
    static const char *const leftovers[2][4] = {{"", ">", ">>", ">>>"}, {")", ">)", ">>)", ">>>)"}};
    replace_tightly(pass, launch->open_last, "");
    if (has_bare_comma(launch->kernel, launch->open)) {
        pass_change(pass, launch->kernel)->before = "hipLaunchKernelGGL(HIP_KERNEL_NAME(";
        replace_tightly(pass, launch->open, "), ");
    } else {
        pass_change(pass, launch->kernel)->before = "hipLaunchKernelGGL(";
        replace_tightly(pass, launch->open, ", ");
    }
    pass_change(pass, launch->open_last + 1)->tight = true;

    bool is_wrapped = false;
    for (int i = 0; i < launch->count; i++) {
        bool is_last = i == launch->count - 1;
        const struct token *end = launch->close;
        if (!is_last)
            end = launch->settings[i + 1].first - 1;
        const char *wrapper = wrapper_of(launch, i, end);
        is_wrapped = wrapper;
        if (wrapper)
            pass_change(pass, launch->settings[i].first)->before = wrapper;
        if (wrapper && !is_last)
            replace_tightly(pass, end, "),");
    }

    replace_tightly(pass, launch->close_last, "");
    replace_tightly(pass, launch->close, leftovers[is_wrapped][launch->spare_angles]);
    pass_change(pass, launch->close)->ending = span_of(defaults[launch->count]);

    const struct token *call = launch->close_last + 1;
    if (token_is(call + 1, ")"))
        replace_tightly(pass, call, "");
    else
        replace_tightly(pass, call, ", ");
    if (call[1].kind != TOKEN_END)
        pass_change(pass, call + 1)->tight = true;
}

/* Whether `token` is a parenthesis that groups an expression, and not part of a macro's call. */
static bool is_grouping_parenthesis(const struct pass *pass, const struct token *token)
{
    const struct token *open = token;
    if (token_is(token, ")"))
        open = token_partner(token);
    return open && token_is(open, "(") && !ends_operand(pass, open - 1);
}

/* Whether the launch that starts at `kernel` is part of a larger expression. `end` is the `)` of
 * the launch's arguments, or NULL. */
static bool is_in_expression(const struct pass *pass, const struct token *kernel,
                             const struct token *end)
{
    const struct token *before = kernel - 1;
    return token_among(before, "return ?") ||
           (token_is(before, ":") && token_is(before - 1, ")")) ||
           (token_is(before, ")") && token_is(before - 1, "void")) ||
           (token_is(before, "(") && is_grouping_parenthesis(pass, before)) ||
           (end && (token_is(end + 1, ":") ||
                    (token_is(end + 1, ")") && is_grouping_parenthesis(pass, end + 1))));
}

/* Returns the reason why `launch` cannot be rewritten, or NULL if there is none. */
static const char *reason_to_keep_launch(const struct pass *pass, const struct launch *launch,
                                         bool is_closed)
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
    struct launch launch = {
        .kernel = kernel_start(pass, punctuator - 1), .open = punctuator, .open_last = punctuator};
    if (is_split)
        launch.open_last++;
    bool is_closed = read_settings(&launch);
    const char *reason;
    if (is_closed && (launch.count > SETTING_COUNT || has_empty_setting(&launch)))
        diagnose(pass->diagnostics, SEVERITY_ERROR, punctuator->line,
                 "a launch takes a grid, a block, and optionally shared bytes and a stream");
    else if ((reason = reason_to_keep_launch(pass, &launch, is_closed)))
        diagnose(pass->diagnostics, SEVERITY_WARNING, punctuator->line,
                 "this launch keeps its <<< >>>, which hipcc accepts: %s", reason);
    else
        rewrite_launch(pass, &launch);
}

/* HIP reads the second bound as waves per execution unit, where CUDA reads blocks per
 * multiprocessor. The bound only guides the optimiser, so no bound is better than a wrong bound. */
void launch_visit_bounds(struct pass *pass, const struct token *name)
{
    const struct token *end = token_closing_parenthesis(name + 1);
    if (!end || end - name > SEARCH_LIMIT || (pass->body && name < pass->body))
        return;
    const struct token *token = name + 2;
    for (; token < end && !token_is(token, ","); token++) {
        const struct token *closer = token_partner(token);
        if (token_is(token, "<"))
            closer = template_closer(token, &(bool){0});
        if (closer && closer > token)
            token = closer;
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
