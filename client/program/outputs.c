#include "client/program/outputs.h"

#include "client/program/stand_ins.h"
#include "client/program/text.h"
#include "common/paths.h"

/* GCC and Clang each have rules for escaping a target, for shortening a target, and for naming the
 * depfile after an output that has no extension. A moved path gets only its spaces escaped. */
static bool has_plain_depfile(const struct program_command *command)
{
    struct span output = path_base(command->output);
    return stand_ins_can_restore(command, command->depfile_target) &&
           !span_starts(command->depfile_target, span_of("./")) && path_extension(output).size &&
           !span_starts(output, span_of(".")) &&
           !text_has_any(span_of(setting_text(SETTING_BASE_DIRS)), "#$\\\t");
}

bool outputs_need_real_names(const struct program_command *command)
{
    const struct program *program = command->program;
    if (command->depfile.data && command->has_one_output && !has_plain_depfile(command))
        return true;
    /* Debug information names the temporary files of a link, which are named after the output. */
    if (command->makes_library && command->traits & TRAIT_DIRECTORY)
        return true;
    return command->output.data && program->may_use_output_name &&
           program->may_use_output_name(command->options, command->traits, command->source,
                                        command->output);
}

static bool add_option(struct request *request, msgpack_zone *arena, struct span name,
                       struct span value)
{
    struct span option;
    return arena_join(arena, JOINED(name, value), &option) &&
           arena_add(arena, &request->options, option);
}

static bool add_options(struct request *request, msgpack_zone *arena, struct spans options)
{
    for (size_t i = 0; i < options.count; i++)
        if (!add_option(request, arena, options.items[i], span_of("")))
            return false;
    return true;
}

static bool add_path(struct request *request, msgpack_zone *arena, struct span path)
{
    struct span copy;
    return arena_join(arena, JOINED(path), &copy) && arena_add(arena, &request->output_paths, copy);
}

/* Fills the next slot with the stand-in for `path`, which may be absent, and adds the `option` that
 * names the stand-in. */
static bool add_stand_in(struct request *request, msgpack_zone *arena, struct span path,
                         const char *option, const char *stand_in)
{
    if (!path.data)
        return add_path(request, arena, span_of(""));
    return add_path(request, arena, span_of(stand_in)) &&
           add_option(request, arena, span_of(option), span_of(stand_in));
}

static bool add_stand_ins(struct request *request, msgpack_zone *arena,
                          const struct program_command *command)
{
    const struct program *program = command->program;
    if (command->depfile.data &&
        !add_option(request, arena, span_of(program->depfile_target_option),
                    span_of(DEPFILE_TARGET)))
        return false;
    return add_stand_in(request, arena, command->output, program->output_file_option,
                        OUTPUT_STAND_IN ".o") &&
           add_stand_in(request, arena, command->depfile, program->depfile_option,
                        OUTPUT_STAND_IN ".d") &&
           add_stand_in(request, arena, command->side_output, program->side_output_option,
                        OUTPUT_STAND_IN ".side");
}

bool outputs_describe(struct request *request, msgpack_zone *arena,
                      const struct program_command *command, bool with_real_names)
{
    if (with_real_names)
        return add_options(request, arena, command->all_options) &&
               add_path(request, arena, command->output) &&
               add_path(request, arena, command->depfile) &&
               add_path(request, arena, command->side_output);
    if (!add_options(request, arena, command->options))
        return false;
    return !command->has_one_output || add_stand_ins(request, arena, command);
}
