#include "client/program/wrapper.h"

#include <elf.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/program/executable.h"
#include "common/paths.h"
#include "common/program_names.h"

bool wrapper_is_hipcc(const char *path)
{
    char real[PATH_MAX];
    if (!realpath(path, real) || !span_is(path_base(span_of(real)), HIPCC_NAME))
        return false;
    char bytes[EXECUTABLE_START_SIZE];
    struct span start = executable_read_start(real, bytes);
    return span_starts(start, span_of(ELFMAG)) || span_contains(span_cut(&start, '\n'), "perl");
}

/* WARMJIT_VERIFY is to check the rehearsal too, by running the wrapper. */
static bool settings_allow_rehearsal(void)
{
    bool is_disabled = false;
    bool verifies = false;
    struct error ignored;
    return setting_flag(SETTING_DISABLE, &is_disabled, &ignored) &&
           setting_flag(SETTING_VERIFY, &verifies, &ignored) && !is_disabled && !verifies;
}

/* Returns a copy of `list` as strings that end with NULL, or NULL if memory runs out. */
static char **strings_of(struct spans list, msgpack_zone *arena)
{
    char **strings = msgpack_zone_malloc(arena, (list.count + 1) * sizeof *strings);
    if (!strings)
        return NULL;
    for (size_t i = 0; i < list.count; i++) {
        struct span copy;
        if (!arena_join(arena, JOINED(list.items[i]), &copy))
            return NULL;
        strings[i] = (char *)copy.data;
    }
    strings[list.count] = NULL;
    return strings;
}

static bool is_command_for(const struct program *program, struct span executable,
                           char *const *command)
{
    char real[PATH_MAX];
    if (command[0][0] != '/' || !realpath(command[0], real) || !span_is(executable, real))
        return false;
    const struct program *found = program_with_file_name(path_base(executable));
    return found && program_for_words(found, command + 1) == program;
}

static bool is_changed(struct spans changes, struct span variable)
{
    struct span name = span_cut(&variable, '=');
    for (size_t i = 0; i < changes.count; i++) {
        struct span change = changes.items[i];
        if (span_equal(span_cut(&change, '='), name))
            return true;
    }
    return false;
}

static char **changed_environment(struct spans changes, msgpack_zone *arena)
{
    struct spans variables = {0};
    for (char **entry = environ; entry && *entry; entry++)
        if (!is_changed(changes, span_of(*entry)) && !arena_add(arena, &variables, span_of(*entry)))
            return NULL;
    for (size_t i = 0; i < changes.count; i++)
        if (span_contains(changes.items[i], "=") && !arena_add(arena, &variables, changes.items[i]))
            return NULL;
    return strings_of(variables, arena);
}

bool wrapper_enter(struct wrapper *wrapper, const struct program *program, struct spans command,
                   msgpack_zone *arena)
{
    wrapper->command = command;
    if (!program->is_worth_rehearsing(command) || !settings_allow_rehearsal() ||
        !rehearsals_get(&wrapper->held, command, EXIT_SUCCESS))
        return false;
    const struct rehearsal *rehearsal = &wrapper->held.rehearsal;
    wrapper->driver = strings_of(rehearsal->driver, arena);
    char **environment = changed_environment(rehearsal->changes, arena);
    if (!wrapper->driver || !environment ||
        !is_command_for(program->driver, rehearsal->executable, wrapper->driver))
        return false;
    wrapper->own_environment = environ;
    environ = environment;
    return true;
}

static bool add_wrappers_words(const struct rehearsal *rehearsal, struct buffer *log)
{
    struct buffer whole = {0};
    buffer_append_replacing(&whole, rehearsal->log, DRIVER_MESSAGES, buffer_span(log));
    buffer_free(log);
    *log = whole;
    return !whole.failed;
}

bool wrapper_complete_log(const struct wrapper *wrapper, const struct result *result,
                          struct buffer *log)
{
    if (result->printed.size)
        return false;
    if (!result->status)
        return add_wrappers_words(&wrapper->held.rehearsal, log);
    struct held_rehearsal failure;
    char **drivers_environment = environ;
    environ = wrapper->own_environment;
    bool ok = rehearsals_get(&failure, wrapper->command, result->status) &&
              add_wrappers_words(&failure.rehearsal, log);
    environ = drivers_environment;
    rehearsals_release(&failure);
    return ok;
}

void wrapper_leave(struct wrapper *wrapper)
{
    if (wrapper->own_environment)
        environ = wrapper->own_environment;
    rehearsals_release(&wrapper->held);
    *wrapper = (struct wrapper){0};
}
