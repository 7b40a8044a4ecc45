#include "client/program/host_wrapper.h"

#include <stdlib.h>

#include "client/program/executable.h"
#include "client/program/rehearsals.h"
#include "common/paths.h"
#include "protocol/program.h"

/* Cray's wrapper for C has the name of an ordinary driver. */
static bool has_wrappers_name(struct span file_name)
{
    return program_has_wrapper(&gcc_program, file_name) ||
           (span_is(file_name, "cc") && getenv("PE_ENV"));
}

/* Returns where the `given` words are, all together and unchanged, among the arguments of `driver`;
 * or 0 if they are not. */
static size_t find_words(struct spans driver, struct spans given)
{
    for (size_t start = 1; start + given.count <= driver.count; start++) {
        size_t same = 0;
        while (same < given.count && span_equal(driver.items[start + same], given.items[same]))
            same++;
        if (same == given.count)
            return start;
    }
    return 0;
}

static void add_lines(struct buffer *text, enum unwrap_line kind, const struct span *values,
                      size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (span_contains(values[i], "\n"))
            text->failed = true;
        buffer_printf(text, "%c%.*s\n", kind, SPAN_ARG(values[i]));
    }
}

/* Writes the variable that makes the tracer do what the wrapper has done with `command`. */
static bool describe(struct buffer *text, struct spans command, const struct rehearsal *rehearsal)
{
    struct spans driver = rehearsal->driver;
    struct spans given = {command.items + 1, command.count - 1};
    size_t start = find_words(driver, given);
    if (!start || !span_is(rehearsal->log, DRIVER_MESSAGES))
        return false;
    size_t end = start + given.count;
    struct span name = path_base(command.items[0]);
    buffer_printf(text, UNWRAP_VARIABLE "=");
    add_lines(text, UNWRAP_NAME, &name, 1);
    add_lines(text, UNWRAP_EXECUTABLE, &rehearsal->executable, 1);
    add_lines(text, UNWRAP_WORD, driver.items, start);
    buffer_printf(text, "%c\n", UNWRAP_ARGUMENTS);
    add_lines(text, UNWRAP_WORD, driver.items + end, driver.count - end);
    for (size_t i = 0; i < rehearsal->changes.count; i++)
        if (!span_starts(rehearsal->changes.items[i], span_of("PWD=")))
            add_lines(text, UNWRAP_CHANGE, &rehearsal->changes.items[i], 1);
    return !text->failed;
}

/* Rehearses a command in the `mode` -c or -E, which are all that nvcc uses for a compile. */
static bool rehearse(struct host_wrapper *wrapper, const char *path, const char *mode,
                     struct spans options, msgpack_zone *arena)
{
    struct spans command = {0};
    bool ok =
        arena_add(arena, &command, span_of(path)) && arena_add(arena, &command, span_of(mode));
    for (size_t i = 0; ok && i < options.count; i++)
        ok = arena_add(arena, &command, options.items[i]);
    for (const char *const *word = STRINGS(REHEARSED_FILE ".cpp", "-o", REHEARSED_FILE ".o");
         ok && *word; word++)
        ok = arena_add(arena, &command, span_of(*word));
    if (!ok)
        return false;
    struct held_rehearsal held;
    struct buffer text = {0};
    ok = rehearsals_get_once(&held, command) && describe(&text, command, &held.rehearsal) &&
         arena_join(arena, JOINED(buffer_span(&text)), &wrapper->variable) &&
         arena_join(arena, JOINED(held.rehearsal.driver.items[0]), &wrapper->driver_name);
    buffer_free(&text);
    rehearsals_release(&held);
    return ok;
}

void host_wrapper_read(struct host_wrapper *wrapper, const char *host_compiler,
                       struct spans options, msgpack_zone *arena)
{
    char path[PATH_MAX];
    struct host_wrapper compiling;
    struct host_wrapper preprocessing;
    if (has_wrappers_name(path_base(span_of(host_compiler))) &&
        executable_find(host_compiler, NULL, path) &&
        rehearse(&compiling, path, "-c", options, arena) &&
        rehearse(&preprocessing, path, "-E", options, arena) &&
        span_equal(compiling.variable, preprocessing.variable))
        *wrapper = compiling;
}
