/* Fuzzes the command-line parser with nvcc's descriptor. The input is nvcc's arguments, one on each
 * line, then an empty line, and then the value of NVCC_APPEND_FLAGS. The options that would go to a
 * worker must name no file to write, and must parse the same way a second time. */
#include "client/program/command_line.h"
#include "common/array.h"
#include "tests/fuzz/fuzz.h"

struct words ARRAY_OF(char *);

static bool read_words(struct words *words, struct program_command *command)
{
    ARRAY_PUSH(words, NULL);
    REQUIRE(!words->failed);
    return program_command_read(command, &nvcc_program, words->items, &(struct error){0});
}

static void require_rereading(const struct program_command *command)
{
    struct words words = {0};
    struct program_command again;
    for (size_t i = 0; i < command->options.count; i++)
        ARRAY_PUSH(&words, (char *)command->options.items[i].data);
    ARRAY_PUSH(&words, "k.cu");
    REQUIRE(read_words(&words, &again));
    REQUIRE(again.options.count == command->options.count);
    REQUIRE(!again.output.data || (again.makes_library && span_is(again.output, "a.out")));
    REQUIRE(!again.depfile.data == !command->depfile.data);
    REQUIRE(!again.depfile.data || span_is(again.depfile, "k.d"));
    program_command_free(&again);
    ARRAY_FREE(&words);
}

static void fuzz(struct span input)
{
    struct words words = {0};
    struct program_command command;
    char *text = strndup(input.data, input.size);
    char *rest = text;
    for (char *word; (word = strsep(&rest, "\n")) && *word;)
        ARRAY_PUSH(&words, word);
    if (rest)
        setenv("NVCC_APPEND_FLAGS", rest, 1);
    else
        unsetenv("NVCC_APPEND_FLAGS");
    if (read_words(&words, &command)) {
        REQUIRE(command.source.size && (!command.depfile.data || command.depfile_target.size));
        require_rereading(&command);
    }
    program_command_free(&command);
    ARRAY_FREE(&words);
    free(text);
}
