/* Fuzzes the command-line parser with each program's descriptor.
 *
 *     input = the arguments, one on each line; an empty line; a line with the value of
 *             NVCC_APPEND_FLAGS; and the text of the file OPTIONS_FILE
 *
 * The options that would go to a worker must name no file to write and no file of options, and must
 * parse the same way a second time. */
#include <unistd.h>

#include "client/program/command_line.h"
#include "common/array.h"
#include "common/files.h"
#include "tests/fuzz/fuzz.h"

#define OPTIONS_FILE "options"

struct words ARRAY_OF(char *);

static void require_rereading(const struct program_command *command)
{
    const struct program *program = command->program;
    struct words words = {0};
    struct program_command again;
    for (size_t i = 0; i < command->options.count; i++) {
        struct span option = command->options.items[i];
        REQUIRE(strlen(option.data) == option.size);
        REQUIRE(!program->expands_at_files || option.data[0] != '@');
        ARRAY_PUSH(&words, (char *)option.data);
    }
    /* A second output among the options would be refused. */
    ARRAY_PUSH(&words, "-o");
    ARRAY_PUSH(&words, "out.o");
    ARRAY_PUSH(&words, (char *)command->source.data);
    ARRAY_PUSH(&words, NULL);
    REQUIRE(!words.failed);
    REQUIRE(program_command_read(&again, program, words.items, &(struct error){0}));
    REQUIRE(again.options.count == command->options.count);
    REQUIRE(again.traits == command->traits && again.makes_object == command->makes_object);
    REQUIRE(span_equal(again.source, command->source) && !again.side_output.data);
    REQUIRE(!again.depfile.data == !command->depfile.data);
    REQUIRE(!again.depfile.data || span_is(again.depfile, "out.d"));
    program_command_free(&again);
    ARRAY_FREE(&words);
}

static void read_command(const struct program *program, char *const *words)
{
    struct program_command command;
    struct error error = {0};
    if (program_command_read(&command, program, words, &error)) {
        REQUIRE(command.compiles && command.source.size);
        REQUIRE(!command.depfile.data || command.depfile_target.size);
        REQUIRE(!command.has_one_output || command.output.size);
        require_rereading(&command);
    } else {
        REQUIRE(error.kind == ERROR_HANDBACK && error.text[0]);
    }
    program_command_free(&command);
}

static void fuzz(struct span input)
{
    struct words words = {0};
    char *text = strndup(input.data, input.size);
    char *rest = text;
    for (char *word; (word = strsep(&rest, "\n")) && *word;)
        ARRAY_PUSH(&words, word);
    ARRAY_PUSH(&words, NULL);
    REQUIRE(!words.failed);
    if (rest)
        setenv("NVCC_APPEND_FLAGS", strsep(&rest, "\n"), 1);
    else
        unsetenv("NVCC_APPEND_FLAGS");
    unlink(OPTIONS_FILE);
    if (rest)
        REQUIRE(file_replace(OPTIONS_FILE, span_of(rest)));
    for (const struct program *const *program = program_descriptors; *program; program++)
        read_command(*program, words.items);
    ARRAY_FREE(&words);
    free(text);
}
