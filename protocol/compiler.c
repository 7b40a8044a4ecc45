#include "protocol/compiler.h"

const struct compiler *const compilers[COMPILER_COUNT] = {
#define X(NAME, name) &name##_compiler,
    ALL_COMPILERS(X)
#undef X
};

const struct compiler *compiler_named(struct span name)
{
    for (size_t i = 0; i < COMPILER_COUNT; i++)
        if (span_is(name, compilers[i]->name))
            return compilers[i];
    return NULL;
}

static bool starts_with_any(const char *text, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (text[0] == **prefixes && strncmp(text, *prefixes, strlen(*prefixes)) == 0)
            return true;
    return false;
}

const struct compiler *compiler_for_target(const char *target)
{
    for (size_t i = 0; i < COMPILER_COUNT; i++)
        if (starts_with_any(target, compilers[i]->targets))
            return compilers[i];
    return NULL;
}

/* Whether `option` is the compiler's way of naming a target. If the first compiler spells the
 * option the same way, the option counts as the first compiler's. */
static bool names_target_of(const struct compiler *compiler, struct span option)
{
    return compiler->compiles && compiler->targets[0] &&
           strcmp(compiler->target_option, compilers[0]->target_option) != 0 &&
           span_starts(option, span_of(compiler->target_option));
}

const struct compiler *compiler_for_options(struct spans options)
{
    for (size_t id = 1; id < COMPILER_COUNT; id++)
        for (size_t i = 0; i < options.count; i++)
            if (names_target_of(compilers[id], options.items[i]))
                return compilers[id];
    return compilers[0];
}

bool compiler_reads_variable(const struct compiler *compiler, const char *entry)
{
    return starts_with_any(entry, compiler->variables);
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\n' || c == '\r';
}

static bool matches(struct span name, struct span pattern)
{
    struct span stem = {pattern.data, pattern.size - 1};
    if (pattern.data[stem.size] == '*')
        return span_starts(name, stem);
    return span_equal(name, pattern);
}

/* Returns the traits of the first rule that matches `option`. Sets `bare` if no value is attached.
 */
static unsigned traits_of(const struct compiler *compiler, struct span option, bool *bare)
{
    size_t start = 0;
    while (start < option.size && is_blank(option.data[start]))
        start++;
    if (start == option.size || option.data[start] != '-')
        return compiler->unlisted_traits;
    while (start < option.size && option.data[start] == '-')
        start++;
    size_t end = start;
    while (end < option.size && option.data[end] != '=' && !is_blank(option.data[end]))
        end++;
    *bare = end == option.size;
    struct span name = {option.data + start, end - start};
    for (const struct option_rule *rule = compiler->rules; name.size && rule->name; rule++)
        if (rule->name[0] == name.data[0] &&
            (matches(name, span_of(rule->name)) ||
             (strchr(rule->name, '=') && matches(span_from(option, start), span_of(rule->name)))))
            return rule->traits;
    return compiler->unlisted_traits;
}

unsigned compiler_option_traits(const struct compiler *compiler, struct spans options, size_t index,
                                size_t *width)
{
    bool bare = false;
    unsigned traits = traits_of(compiler, options.items[index], &bare);
    *width = 1;
    if (traits & TRAIT_VALUE && bare && index + 1 < options.count)
        *width = 2;
    return traits;
}

/* A command line may hold lists of options for the compiler's steps, as in -Xptxas=-v,-g. */
static bool separates_words(const struct compiler *compiler, char c)
{
    return is_blank(c) || (compiler->runner->takes_command_line && strchr("=,\"'[]", c));
}

static unsigned traits_of_value(const struct compiler *compiler, struct span word)
{
    for (const struct option_rule *rule = compiler->value_rules; rule && rule->name; rule++)
        if (matches(word, span_of(rule->name)))
            return rule->traits;
    return 0;
}

/* Returns the traits of all the options in the text `words`. */
static unsigned traits_of_words(const struct compiler *compiler, struct span words)
{
    unsigned traits = 0;
    for (size_t start = 0, end = 0; start < words.size; start = ++end) {
        while (end < words.size && !separates_words(compiler, words.data[end]))
            end++;
        struct span word = {words.data + start, end - start};
        if (word.size)
            traits |= traits_of(compiler, word, &(bool){0}) | traits_of_value(compiler, word);
    }
    /* warmjit cannot drop an option that the compiler reads from a variable. */
    if (traits & TRAIT_DROPPED)
        traits |= TRAIT_BYPASS;
    return traits;
}

static bool is_unvetted_variable(const struct compiler *compiler, struct span entry)
{
    for (const char *const *prefix = compiler->unvetted_variables; prefix && *prefix; prefix++)
        if (span_starts(entry, span_of(*prefix)))
            return true;
    return false;
}

unsigned compiler_traits(const struct compiler *compiler, struct spans options,
                         struct spans environment)
{
    unsigned traits = compiler->constant_traits;
    if (compiler->runner->takes_command_line) {
        for (size_t i = 0; i < options.count; i++)
            traits |= traits_of_words(compiler, options.items[i]);
        for (size_t i = 0; i < environment.count; i++)
            traits |= traits_of_words(compiler, environment.items[i]);
        return traits;
    }
    for (size_t i = 0, width; i < options.count; i += width)
        traits |= compiler_option_traits(compiler, options, i, &width);
    struct span variable = span_of(compiler->options_variable);
    for (size_t i = 0; i < environment.count; i++) {
        struct span entry = environment.items[i];
        if (variable.size && span_starts(entry, variable))
            traits |= traits_of_words(compiler, span_from(entry, variable.size));
        else if (is_unvetted_variable(compiler, entry))
            traits |= compiler->unlisted_traits;
    }
    return traits;
}

bool compiler_missed_header(const struct compiler *compiler, const struct result *result)
{
    for (const char *const *words = compiler->missing_header; words && *words; words++)
        if (result->verdict == VERDICT_SOURCE && span_contains(result->log, *words))
            return true;
    return false;
}
