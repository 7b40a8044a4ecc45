/* The parsers of the grammars in `enum option_grammar`. */
#include "protocol/program.h"

static const struct program_option unknown_option = {ROLE_UNKNOWN, .width = 1};

/* Returns the group at `row`, or where the table continues; or NULL at the end of the table. */
static const struct option_group *group_from(const struct option_group *row)
{
    while (row && !row->names)
        row = row->rest;
    return row;
}

#define FOREACH_GROUP(group, program)                                                \
    for (const struct option_group *group = group_from((program)->options); (group); \
         (group) = group_from((group) + 1))

/* ---- GRAMMAR_NVIDIA. ---- */

/* Returns the group that lists `name`, or NULL. */
static const struct option_group *find_group(const struct program *program, struct span name)
{
    FOREACH_GROUP (group, program)
        for (struct span rest = span_of(group->names); name.size && rest.size;)
            if (span_equal(span_cut(&rest, ' '), name))
                return group;
    return NULL;
}

static bool starts_with_any(struct span text, const char *characters)
{
    for (; *characters; characters++)
        if (span_starts(text, (struct span){characters, 1}))
            return true;
    return false;
}

/* Parses a word such as -O3. `text` is the word without its dash. */
static struct program_option parse_joined(const struct program *program, struct span text)
{
    for (const struct joined_option *joined = program->joined_options; joined && joined->name;
         joined++) {
        struct span name = span_of(joined->name);
        if (text.size <= name.size || !span_starts(text, name))
            continue;
        struct span value = span_from(text, name.size);
        const struct option_group *group = find_group(program, name);
        if (group && (!joined->value_starts || starts_with_any(value, joined->value_starts)))
            return (struct program_option){group->role, value, 1};
    }
    return unknown_option;
}

static struct program_option parse_nvidia_option(const struct program *program, struct spans words,
                                                 size_t index)
{
    struct span word = words.items[index];
    bool is_long = span_starts(word, span_of("--"));
    struct span text = span_from(word, 1);
    if (is_long)
        text = span_from(text, 1);
    struct span value = text;
    struct span name = span_cut(&value, '=');
    bool has_value = name.size < text.size;

    /* A listed name is never a joined option: -Ofc without its value is not -O with a value. */
    const struct option_group *group = find_group(program, name);
    if (!group && !is_long)
        return parse_joined(program, text);
    if (!group)
        return unknown_option;
    if (!group->takes_value && !has_value)
        return (struct program_option){group->role, .width = 1};
    if (group->takes_value && has_value)
        return (struct program_option){group->role, value, 1};
    if (group->takes_value && index + 1 < words.count)
        return (struct program_option){group->role, words.items[index + 1], 2};
    return unknown_option;
}

/* ---- GRAMMAR_GCC. ---- */

/* Whether `pattern` matches `text`, an option without its dash. Sets `ending` to what "*" matches.
 */
static bool matches_pattern(struct span text, struct span pattern, struct span *ending)
{
    if (pattern.data[0] != text.data[0])
        return false;
    if (span_starts(text, span_of("fno-")) && !span_starts(pattern, span_of("fno-"))) {
        text = span_from(text, strlen("fno-"));
        pattern = span_from(pattern, strlen("f"));
    }
    if (pattern.data[pattern.size - 1] != '*')
        return span_equal(text, pattern);
    pattern.size--;
    if (!span_starts(text, pattern))
        return false;
    *ending = span_from(text, pattern.size);
    return true;
}

static struct program_option parse_gcc_option(const struct program *program, struct spans words,
                                              size_t index)
{
    struct span text = span_from(words.items[index], 1);
    if (!text.size)
        return unknown_option;
    FOREACH_GROUP (group, program) {
        for (struct span rest = span_of(group->names); rest.size;) {
            struct span ending = {0};
            if (!matches_pattern(text, span_cut(&rest, ' '), &ending))
                continue;
            if (!group->takes_value || ending.size)
                return (struct program_option){group->role, ending, 1};
            if (index + 1 == words.count)
                return unknown_option;
            return (struct program_option){group->role, words.items[index + 1], 2};
        }
    }
    return unknown_option;
}

/* ---- Either grammar. ---- */

struct program_option program_option_at(const struct program *program, struct spans words,
                                        size_t index)
{
    struct span word = words.items[index];
    if (program->expands_at_files && span_starts(word, span_of("@")))
        return (struct program_option){ROLE_OPTIONS_FILE, span_from(word, 1), 1};
    if (!span_starts(word, span_of("-")))
        return (struct program_option){ROLE_INPUT, word, 1};
    if (program->grammar == GRAMMAR_GCC)
        return parse_gcc_option(program, words, index);
    return parse_nvidia_option(program, words, index);
}
