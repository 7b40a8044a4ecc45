#include "protocol/program.h"

#include "common/files.h"
#include "common/program_names.h"

#define X(NAME, name) &name##_program,
const struct program *const program_descriptors[] = {PROGRAM_COMPILERS(X) NULL};
#undef X

const struct program *program_with_file_name(struct span file_name)
{
    const char *name = program_name_of_file(file_name);
    for (const struct program *const *program = program_descriptors; name && *program; program++)
        if (strcmp((*program)->compiler->name, name) == 0)
            return *program;
    return NULL;
}

const struct program *program_for_command(const char *word)
{
    struct span file_name = path_base(span_of(word));
    for (const struct program *const *program = program_descriptors; *program; program++)
        if (span_starts(file_name, span_of((*program)->compiler->name)))
            return *program;
    return program_with_file_name(file_name);
}

bool program_output_name(char name[PATH_MAX], const char *pattern, struct span source)
{
    if (pattern[0] != '*')
        return path_format(name, "%s", pattern);
    struct span stem = path_without_extension(path_base(source));
    return path_format(name, "%.*s%s", SPAN_ARG(stem), pattern + 1);
}

/* ---- The option grammar. ---- */

/* Returns the group that lists `name`, or NULL. */
static const struct option_group *find_group(const struct program *program, struct span name)
{
    for (const struct option_group *group = program->options; group->names; group++)
        for (struct span rest = span_of(group->names); name.size && rest.size;)
            if (span_equal(span_cut(&rest, ' '), name))
                return group;
    return NULL;
}

static const struct program_option unknown_option = {ROLE_UNKNOWN, .width = 1};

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

struct program_option program_option_at(const struct program *program, struct spans words,
                                        size_t index)
{
    struct span word = words.items[index];
    if (!span_starts(word, span_of("-")))
        return (struct program_option){ROLE_INPUT, word, 1};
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
