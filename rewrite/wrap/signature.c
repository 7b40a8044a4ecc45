#include "rewrite/wrap/signature.h"

#include "rewrite/wrap/declarations.h"

/* A kernel's arguments can take 4 KB in all. */
enum { PARAMETER_LIMIT = 512 };
enum { INDICES = 3 };

struct parameter {
    const struct token *first, *end; /* without a default argument */
    const struct token *name;        /* if not `named`, the token before which a name would go */
    const struct token *reference;   /* the `&` of a reference, or NULL */
    bool named;
    bool is_const;
    bool holds_corner; /* the type is `const int *` or `const int[3]` */
};

static bool is_qualifier(const struct token *token)
{
    return TOKEN_IS_ANY(token, "const", "volatile", "__restrict__", "__restrict");
}

/* Whether `token`, the last of the declarator that starts at `first`, is the parameter's name and
 * not the end of its type. */
static bool is_name(const struct token *first, const struct token *token)
{
    if (token <= first || token->kind != TOKEN_NAME || is_qualifier(token) ||
        TOKEN_IS_ANY(token, "int", "long", "short", "char", "double", "float", "signed",
                     "unsigned") ||
        TOKEN_IS_ANY(token - 1, "::", "struct", "class", "union", "enum"))
        return false;
    while (first < token && is_qualifier(first))
        first++;
    return first < token;
}

/* Sets the `name`, `named`, `reference` and `is_const` of `parameter`. */
static void find_name(struct parameter *parameter)
{
    const struct token *token = parameter->first;
    for (int angles = 0; token < parameter->end; token = token_skip(token, &angles)) {
        if (angles)
            continue;
        if (token_is(token, "[") && !token_is(token + 1, "["))
            break;
        if (token_is(token, "(") && TOKEN_IS_ANY(token + 1, "*", "&")) {
            parameter->reference = NULL;
            if (token_is(token + 1, "&"))
                parameter->reference = token + 1;
            parameter->is_const = false; /* an array cannot be copied */
            token += token->reach;
            break;
        }
        parameter->is_const |= token_is(token, "const");
        if (TOKEN_IS_ANY(token, "&", "&&"))
            parameter->reference = token;
    }
    parameter->named = is_name(parameter->first, token - 1);
    parameter->name = token;
    if (parameter->named)
        parameter->name--;
}

/* Appends the type of `parameter`, without qualifiers and with an array decayed to a pointer. Also
 * sets `holds_corner`. */
static void describe_type(struct buffer *types, struct parameter *parameter)
{
    size_t start = types->size;
    bool points_to_const = false;
    for (const struct token *token = parameter->first; token < parameter->end; token++) {
        points_to_const |= token_is(token, "const") && token - parameter->first < 2;
        if (token_is(token, "[") &&
            (token->reach == 1 || (token->reach == 2 && token_is(token + 1, "3")))) {
            buffer_append(types, "*", 1);
            token += token->reach;
        } else if (!is_qualifier(token) && !(parameter->named && token == parameter->name)) {
            tokens_print(types, token, token);
        }
    }
    parameter->holds_corner = points_to_const && parameter->named &&
                              span_is(span_from(buffer_span(types), start), "int*");
    buffer_append(types, ",", 1);
}

/* Returns the `,` or `)` after the default argument that starts at `token`. A `<` in a default
 * argument may be a comparison. The `<` counts as opening template arguments only if a `>` comes
 * before the next parameter's `=`. */
static const struct token *skip_default(const struct token *token, const struct token *close)
{
    const struct token *comma = NULL; /* the first comma since the outermost `<` */
    for (int angles = 0; token < close && !token_is(token, "=");
         token = token_skip(token, &angles)) {
        if (!angles)
            comma = NULL;
        if (token_is(token, ",") && !comma)
            comma = token;
        if (comma && !angles)
            break;
    }
    if (comma && token < close)
        return comma;
    return close;
}

/* Fills `parameters` from the list at `open`. Returns the number of parameters, which is
 * PARAMETER_LIMIT + 1 if there are too many. */
static size_t split_parameters(struct parameter *parameters, const struct token *open)
{
    const struct token *close = open + open->reach;
    size_t count = 0;
    for (const struct token *token = open + 1; token < close && count <= PARAMETER_LIMIT; token++) {
        struct parameter parameter = {.first = token};
        int angles = 0;
        while (token < close && (angles || !TOKEN_IS_ANY(token, ",", "=")))
            token = token_skip(token, &angles);
        parameter.end = token;
        if (token_is(token, "="))
            token = skip_default(token + 1, close);
        find_name(&parameter);
        parameters[count++] = parameter;
    }
    return count;
}

/* Returns the index of the parameter whose name is `stem` followed by `ending`, or `count` if there
 * is none. */
static size_t find_named(const struct parameter *parameters, size_t count, struct span stem,
                         const char *ending)
{
    size_t i = 0;
    while (i < count && !(parameters[i].named && span_starts(parameters[i].name->text, stem) &&
                          span_is(span_from(parameters[i].name->text, stem.size), ending)))
        i++;
    return i;
}

/* Returns the index of the corner parameter called `name`, or `count` if there is none. */
static size_t find_bound(const struct parameter *parameters, size_t count, const char *name)
{
    size_t i = find_named(parameters, count, span_of(name), "");
    if (i < count && parameters[i].holds_corner)
        return i;
    return count;
}

/* Whether `parameter` is a plain int. */
static bool is_index(const struct parameter *parameter)
{
    size_t ints = 0;
    for (const struct token *token = parameter->first; token < parameter->end; token++) {
        if (token_is(token, "int"))
            ints++;
        else if (!is_qualifier(token) && !(parameter->named && token == parameter->name))
            return false;
    }
    return ints == 1;
}

/* If parameter `index` is called x_lo, returns the parameter x_hi, and the reverse. Otherwise
 * returns NULL. */
static const struct parameter *other_corner_of(const struct parameter *parameters, size_t count,
                                               size_t index)
{
    struct span name = parameters[index].name->text;
    if (!parameters[index].named || !name.data || name.size < 3)
        return NULL;
    struct span stem = {name.data, name.size - 3};
    size_t lo = find_named(parameters, count, stem, "_lo");
    size_t hi = find_named(parameters, count, stem, "_hi");
    if (lo == count || hi == count)
        return NULL;
    if (index == lo)
        return &parameters[hi];
    if (index == hi)
        return &parameters[lo];
    return NULL;
}

/* Whether `parameter` may be meant as a corner, with its type spelled in some other way. */
static bool resembles_corner(const struct parameter *parameter)
{
    return TOKENS_HAVE(parameter->first, parameter->end, "*", "[") &&
           !TOKENS_HAVE(parameter->first, parameter->end, "float", "double");
}

/* Adds `parameter` to the kernel's parameters and to the call's arguments. A reference loses its
 * `&`: a reference to the host's memory would be useless on the GPU, so the kernel takes a copy. */
static void pass_through(struct signature *signature, const struct parameter *parameter,
                         size_t index)
{
    for (const struct token *token = parameter->first; token <= parameter->end; token++) {
        if (token == parameter->name && !parameter->named)
            buffer_printf(&signature->parameters, " wj_unnamed_%zu", index);
        if (token == parameter->end || token == parameter->reference)
            continue;
        if (token > parameter->first && (token->spaced || token - 1 == parameter->reference))
            buffer_append(&signature->parameters, " ", 1);
        tokens_print(&signature->parameters, token, token);
    }
    if (parameter->named)
        tokens_print(&signature->arguments, parameter->name, parameter->name);
    else
        buffer_printf(&signature->arguments, "wj_unnamed_%zu", index);
}

/* Returns the reason why the function cannot have a kernel, or NULL. */
static const char *find_fault(const struct signature *signature, const struct parameter *parameters,
                              size_t count)
{
    if (count > PARAMETER_LIMIT)
        return "has too many parameters for a kernel";
    if (!signature->is_for_cell && (signature->lo == count || signature->hi == count))
        return "has no bounds: it needs the parameters `const int *lo, const int *hi`, or to begin "
               "with `int i, int j, int k`";
    for (size_t i = 0; i < count; i++) {
        if (token_is(parameters[i].first, "..."))
            return "is variadic, which a kernel cannot be";
        if (parameters[i].reference && !parameters[i].is_const)
            return "takes a reference that a kernel cannot pass on; make it a pointer";
    }
    return NULL;
}

bool signature_read(struct signature *signature, const struct token *open, unsigned line,
                    struct diagnostics *diagnostics)
{
    struct parameter parameters[PARAMETER_LIMIT + 1];
    size_t count = split_parameters(parameters, open);
    buffer_consume(&signature->parameters, signature->parameters.size);
    buffer_consume(&signature->arguments, signature->arguments.size);
    buffer_consume(&signature->types, signature->types.size);
    for (size_t i = 0; i < count; i++)
        describe_type(&signature->types, &parameters[i]);
    signature->lo = find_bound(parameters, count, "lo");
    signature->hi = find_bound(parameters, count, "hi");
    signature->is_for_cell = signature->lo == count && signature->hi == count && count >= INDICES &&
                             is_index(&parameters[0]) && is_index(&parameters[1]) &&
                             is_index(&parameters[2]);
    const char *fault = find_fault(signature, parameters, count);
    if (fault) {
        diagnose(diagnostics, SEVERITY_ERROR, line, "the marked function %.*s %s",
                 SPAN_ARG(open[-1].text), fault);
        return false;
    }
    size_t first = 0;
    if (signature->is_for_cell) {
        first = INDICES;
        buffer_printf(&signature->parameters, "wj_corner wj_lo, wj_corner wj_hi");
        buffer_printf(&signature->arguments, "wj_cell.lo[0], wj_cell.lo[1], wj_cell.lo[2]");
        signature->lo = 0;
        signature->hi = 1;
    }
    for (size_t i = first; i < count; i++) {
        struct span name = parameters[i].name->text;
        const struct parameter *partner = other_corner_of(parameters, count, i);
        bool is_bound = i == signature->lo || i == signature->hi;
        if (i > 0) {
            buffer_append(&signature->parameters, ", ", 2);
            buffer_append(&signature->arguments, ", ", 2);
        }
        if (is_bound || (partner && partner->holds_corner && parameters[i].holds_corner)) {
            buffer_printf(&signature->parameters, "wj_corner %.*s", SPAN_ARG(name));
            if (is_bound)
                buffer_printf(&signature->arguments, "wj_cell.%.*s", SPAN_ARG(name));
            else
                buffer_printf(&signature->arguments, "%.*s.wj_at", SPAN_ARG(name));
        } else {
            pass_through(signature, &parameters[i], i);
            if (partner && partner > &parameters[i] && resembles_corner(&parameters[i]))
                diagnose(
                    diagnostics, SEVERITY_WARNING, line,
                    "%.*s and %.*s reach the kernel as pointers, which the GPU must be able to "
                    "use; to pass them by value, make both `const int *`",
                    SPAN_ARG(name), SPAN_ARG(partner->name->text));
        }
    }
    return true;
}

void signature_free(struct signature *signature)
{
    buffer_free(&signature->parameters);
    buffer_free(&signature->arguments);
    buffer_free(&signature->types);
}
