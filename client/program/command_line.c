#include "client/program/command_line.h"

#include <stdlib.h>
#include <sys/prctl.h>

#include "client/program/text.h"
#include "common/files.h"
#include "common/program_names.h"

enum { OPTIONS_FILE_DEPTH = 4 };

struct parser {
    const struct program *program;
    struct program_command *command;
    struct error *error;
    unsigned mode_count;
    bool has_object_mode;
    bool has_other_mode;
    bool has_library_mode;
    struct span unsafe_for_linker; /* the value of an option that a link cannot have, if any */
    struct spans step_options;     /* that the command has for the step of ROLE_STEP */
    bool wants_depfile;
    bool forwards_unknown;
    bool names_language;
    /* The words come from an environment variable. The program reads the variable for itself, so
     * the words are checked but not added to the request. */
    bool in_variable;
    unsigned options_file_depth;
};

#define REFUSE(parser, ...) error_set((parser)->error, ERROR_HANDBACK, __VA_ARGS__)

static bool join(struct parser *parser, const struct span parts[JOINED_PARTS], struct span *out)
{
    if (!arena_join(parser->command->arena, parts, out))
        return REFUSE(parser, "out of memory");
    return true;
}

static bool add_word(struct parser *parser, struct spans *list, struct span word)
{
    if (!arena_add(parser->command->arena, list, word))
        return REFUSE(parser, "out of memory");
    return true;
}

static bool add_words(struct parser *parser, struct spans *list, const struct span *words,
                      size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!add_word(parser, list, words[i]))
            return false;
    return true;
}

/* ---- Options from a file or a variable. ---- */

static bool take_words(struct parser *parser, struct spans words);

/* `origin` is the name of the file or the variable that holds `text`. */
static bool take_text(struct parser *parser, struct span text, const char *origin)
{
    struct spans words = {0};
    if (!text_split_options(parser->program, text, parser->command->arena, &words))
        return REFUSE(parser, "%s has quotes or backslashes", origin);
    return take_words(parser, words);
}

static bool take_options_file(struct parser *parser, struct span path)
{
    if (text_has_any(path, ",") || parser->options_file_depth == OPTIONS_FILE_DEPTH)
        return REFUSE(parser, "it has a list of options files, or they go too deep");
    struct buffer text = {0};
    parser->options_file_depth++;
    bool ok = text_read_file(path.data, &text, parser->error);
    if (ok)
        ok = take_text(parser, buffer_span(&text), path.data);
    parser->options_file_depth--;
    buffer_free(&text);
    return ok;
}

static bool check_variables(struct parser *parser)
{
    for (const char *const *name = parser->program->unserved_variables; name && *name; name++)
        if (getenv(*name))
            return REFUSE(parser, "%s is set", *name);
    parser->in_variable = true;
    for (const char *const *name = parser->program->options_variables; name && *name; name++)
        if (!take_text(parser, span_of(getenv(*name)), *name))
            return false;
    return true;
}

/* ---- One option. ---- */

/* Stores a name that a command may give only once. `what` describes the name in messages. */
static bool take_name(struct parser *parser, struct span *slot, struct span name, const char *what)
{
    if (slot->data)
        return REFUSE(parser, "it has more than one %s", what);
    if (!name.size || text_has_any(name, "\"\\,"))
        return REFUSE(parser, "its %s has a name that %s may change", what,
                      parser->program->compiler->title);
    *slot = name;
    return true;
}

static bool is_listed(struct span word, const char *const *list)
{
    for (; list && *list; list++)
        if (span_is(word, *list))
            return true;
    return false;
}

/* Whether the worker can give the option, which starts with `word`, to the program unchanged. */
static bool is_passed_on(const struct parser *parser, struct program_option option,
                         struct span word)
{
    const struct program *program = parser->program;
    switch (option.role) {
    case ROLE_UNKNOWN:
        return parser->forwards_unknown && program->is_step_option &&
               program->is_step_option(word) && program->is_safe_for_step(word);
    case ROLE_FORWARDED:
        return program->is_safe_for_step(option.value);
    case ROLE_TARGET:
        return !span_contains(option.value, "native");
    case ROLE_LANGUAGE:
        return !program->languages ||
               (is_listed(option.value, program->languages) && !parser->command->source.data);
    case ROLE_PLAIN:
    case ROLE_LIBRARY_MODE:
    case ROLE_LINKER:
    case ROLE_PATH:
    case ROLE_STEP:
    case ROLE_FORWARDS_UNKNOWN:
        return true;
    case ROLE_MODE:
    case ROLE_OBJECT_MODE:
    case ROLE_WANTS_DEPFILE:
        return !parser->in_variable;
    default:
        return false;
    }
}

/* Notes what the option, which starts with `word`, hands to the step of ROLE_STEP. */
static bool note_step_options(struct parser *parser, struct program_option option, struct span word)
{
    if (option.role == ROLE_UNKNOWN)
        return add_word(parser, &parser->step_options, word);
    if (!is_listed(span_cut(&word, '='), parser->program->step_forwarders))
        return true;
    for (struct span list = option.value; list.size;) {
        for (struct span rest = span_cut(&list, ','); rest.size;) {
            struct span item = span_cut(&rest, ' ');
            if (item.size && !add_word(parser, &parser->step_options, item))
                return false;
        }
    }
    return true;
}

static bool pass_on(struct parser *parser, struct program_option option, const struct span *words)
{
    if (option.role == ROLE_MODE || option.role == ROLE_OBJECT_MODE)
        parser->mode_count++;
    if (option.role == ROLE_OBJECT_MODE)
        parser->has_object_mode = true;
    if (option.role == ROLE_MODE)
        parser->has_other_mode = true;
    if (option.role == ROLE_LIBRARY_MODE)
        parser->has_library_mode = true;
    if (option.role == ROLE_LINKER && !parser->program->is_safe_for_step(option.value))
        parser->unsafe_for_linker = option.value;
    if (option.role == ROLE_WANTS_DEPFILE)
        parser->wants_depfile = true;
    if (option.role == ROLE_FORWARDS_UNKNOWN)
        parser->forwards_unknown = true;
    if (option.role == ROLE_LANGUAGE)
        parser->names_language = true;
    if (option.role == ROLE_STEP)
        parser->command->step = option.value;
    struct spans option_words = {(struct span *)words, option.width};
    parser->command->traits |=
        compiler_traits(parser->program->compiler, option_words, (struct spans){0});
    if (!note_step_options(parser, option, words[0]))
        return false;
    if (parser->in_variable)
        return true;
    return add_words(parser, &parser->command->options, words, option.width) &&
           add_words(parser, &parser->command->all_options, words, option.width);
}

/* Takes an option that names something that the program writes, as take_name() does. */
static bool take_output(struct parser *parser, struct program_option option,
                        const struct span *words, struct span *slot, const char *what)
{
    if (span_is(option.value, "-"))
        return REFUSE(parser, "its %s is standard output", what);
    return take_name(parser, slot, option.value, what) &&
           add_words(parser, &parser->command->all_options, words, option.width);
}

static bool refuse_option(struct parser *parser, const struct span *words, size_t width)
{
    if (width == 2)
        return REFUSE(parser, "warmjit cannot account for %s %s", words[0].data, words[1].data);
    return REFUSE(parser, "warmjit cannot account for %s", words[0].data);
}

/* `words` points to the option's first word. */
static bool take_option(struct parser *parser, struct program_option option,
                        const struct span *words)
{
    struct program_command *command = parser->command;
    struct span last_word = words[option.width - 1];
    if (parser->program->uses_shell && text_has_any(last_word, "$`\n"))
        return REFUSE(parser, "a shell would expand %s", last_word.data);
    if (parser->program->expands_at_files && option.width == 2 &&
        span_starts(last_word, span_of("@")))
        return refuse_option(parser, words, option.width);
    if (is_passed_on(parser, option, words[0]))
        return pass_on(parser, option, words);
    if (parser->in_variable)
        return refuse_option(parser, words, option.width);
    switch (option.role) {
    case ROLE_INPUT:
        return take_name(parser, &command->source, option.value, "input");
    case ROLE_OUTPUT:
        return take_output(parser, option, words, &command->output, "output");
    case ROLE_SIDE_OUTPUT:
        return take_output(parser, option, words, &command->side_output, "side output");
    case ROLE_DEPFILE:
        return take_output(parser, option, words, &command->depfile, "depfile");
    case ROLE_DEPFILE_TARGET:
        return take_output(parser, option, words, &command->depfile_target, "target");
    case ROLE_OPTIONS_FILE:
        return take_options_file(parser, option.value);
    default:
        return refuse_option(parser, words, option.width);
    }
}

static bool take_words(struct parser *parser, struct spans words)
{
    for (size_t i = 0; i < words.count;) {
        struct program_option option = program_option_at(parser->program, words, i);
        if (!take_option(parser, option, &words.items[i]))
            return false;
        i += option.width;
    }
    return true;
}

/* ---- The whole command. ---- */

static bool can_make_object_from_source(const struct parser *parser)
{
    return parser->names_language || is_listed(path_extension(parser->command->source),
                                               parser->program->object_source_extensions);
}

/* Fills in the output's name where the command leaves it out, if there is only one possible name.
 */
static bool name_output(struct parser *parser)
{
    struct program_command *command = parser->command;
    char name[PATH_MAX];
    command->has_one_output = command->makes_library || !parser->program->output_directory_option;
    if (command->output.data || !command->has_one_output)
        return true;
    if (command->makes_library)
        return join(parser, JOINED(span_of("a.out")), &command->output);
    /* GCC and Clang disagree on whether the name .k is all extension. */
    if (parser->has_other_mode || span_starts(path_base(command->source), span_of(".")))
        return REFUSE(parser, "the name of its output is not clear");
    if (!program_output_name(name, parser->program->output_names[0], command->source))
        return REFUSE(parser, "its source's name is too long");
    return join(parser, JOINED(span_of(name)), &command->output);
}

/* Fills in the depfile's name and target where the command leaves them out. Both default to the
 * output's name, which in turn defaults to the source's name with ".o". */
static bool name_depfile(struct parser *parser)
{
    struct program_command *command = parser->command;
    if (!parser->wants_depfile) {
        if (command->depfile.data || command->depfile_target.data)
            return REFUSE(parser, "it names a depfile or its target, and asks for none");
        return true;
    }
    struct span output = command->output;
    struct span source_stem = path_without_extension(path_base(command->source));
    if (!output.data && !join(parser, JOINED(source_stem, span_of(".o")), &output))
        return false;
    if (!command->depfile_target.data)
        command->depfile_target = output;
    if (command->depfile.data)
        return true;
    if (!path_extension(output).size && text_has_any(output, "."))
        return REFUSE(parser, "the name of its depfile is not clear");
    return join(parser, JOINED(path_without_extension(output), span_of(".d")), &command->depfile);
}

/* Checks that the command turns one source into one kind of output, and notes the kind. */
static bool check_mode(struct parser *parser)
{
    const struct program *program = parser->program;
    struct program_command *command = parser->command;
    command->makes_library =
        parser->has_library_mode && !parser->mode_count && can_make_object_from_source(parser);
    bool has_mode = parser->mode_count == 1 || (parser->mode_count && program->combines_modes) ||
                    command->makes_library;
    if (program->modes && (!has_mode || !command->source.data))
        return REFUSE(parser, "it is not one source to %s", program->modes);
    if (!command->source.data)
        return REFUSE(parser, "it has no source");
    command->compiles = true; /* the mode may have been in an options file */
    command->makes_object =
        command->makes_library || (parser->has_object_mode && !parser->has_other_mode);
    if (command->makes_object && !can_make_object_from_source(parser))
        return REFUSE(parser, "it makes an object from something other than CUDA, C or C++");
    if (command->makes_library && parser->unsafe_for_linker.data)
        return REFUSE(parser, "warmjit cannot account for the linker's option %s",
                      parser->unsafe_for_linker.data);
    if (command->makes_library && parser->wants_depfile)
        return REFUSE(parser, "it links, and asks for a depfile");
    return true;
}

/* Tells a compile from a link or a query, even if the command has options that are not served. */
static bool is_compile(const struct program *program, struct spans words)
{
    bool compiles = false;
    for (size_t i = 0; i < words.count;) {
        struct program_option option = program_option_at(program, words, i);
        if (option.role == ROLE_QUERY)
            return false;
        if (option.role == ROLE_MODE || option.role == ROLE_OBJECT_MODE)
            compiles = true;
        if (option.role == ROLE_INPUT && !program->modes)
            compiles = true;
        if (option.role == ROLE_INPUT && program->source_extension &&
            span_is(path_extension(option.value), program->source_extension))
            compiles = true;
        i += option.width;
    }
    return compiles;
}

static void find_step(struct parser *parser)
{
    const struct program *program = parser->program;
    struct program_command *command = parser->command;
    if (!command->step.size && program->step_variable)
        command->step = span_of(getenv(program->step_variable));
    /* For a link, a wrapper adds other options. */
    if (command->step.size && program->step_forwarders && !command->makes_library)
        host_wrapper_read(&command->host_wrapper, command->step.data, parser->step_options,
                          command->arena);
}

static bool list_words(struct parser *parser, char *const *words, struct spans *list)
{
    for (; *words; words++)
        if (!add_word(parser, list, span_of(*words)))
            return false;
    return true;
}

static bool read_command(struct program_command *command, char *const *words, struct error *error)
{
    const struct program *program = command->program;
    struct parser parser = {.program = program, .command = command, .error = error};
    struct spans all = {0};
    if (!list_words(&parser, words, &all))
        return false;
    command->compiles = is_compile(program, all);
    if (!take_words(&parser, all) || !check_variables(&parser))
        return false;
    if (!check_mode(&parser) || !name_output(&parser) || !name_depfile(&parser))
        return false;
    find_step(&parser);
    return true;
}

static bool read_drivers_command(struct program_command *command, char *const *words,
                                 struct error *error)
{
    struct parser parser = {.command = command, .error = error};
    struct spans all = {0};
    if (!list_words(&parser, words, &all))
        return false;
    if (!wrapper_enter(&command->wrapper, command->program, all, command->arena))
        return REFUSE(&parser, "it has to run each time, and only its driver is served");
    command->program = command->program->driver;
    return read_command(command, command->wrapper.driver + 1, error);
}

bool program_command_read(struct program_command *command, const struct program *program,
                          char *const *words, struct error *error)
{
    *command = (struct program_command){.program = program,
                                        .arena = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE)};
    /* The daemon predicts for the nearest ancestor whose name does not show that it lives for a
     * single compile. A compiler has many names, which the kernel may also have cut short. */
    prctl(PR_GET_NAME, command->process_name);
    prctl(PR_SET_NAME, "warmjit");
    if (!command->arena)
        return error_set(error, ERROR_HANDBACK, "out of memory");
    if (program->driver)
        return read_drivers_command(command, words, error);
    return read_command(command, words, error);
}

void program_command_free(struct program_command *command)
{
    /* The compile has been counted, and the driver's own process could not serve it either. */
    bool has_tried_driver = command->wrapper.driver && command->compiles;
    wrapper_leave(&command->wrapper);
    if (has_tried_driver)
        setenv(INSIDE_COMPILER_VARIABLE, "1", 1);
    if (command->process_name[0])
        prctl(PR_SET_NAME, command->process_name);
    if (command->arena)
        msgpack_zone_free(command->arena);
}
