/* nvcc's arguments, one to a line; and after an empty line, NVCC_APPEND_FLAGS. What is to be sent
 * to a worker must name no file to write, and must be read in the same way a second time. */
#include "client/program/command_line.h"
#include "tests/fuzz/fuzz.h"

static bool read_words(struct buffer *words, struct nvcc_command *command)
{
    strings_push(words, NULL);
    return nvcc_command_read(command, strings_in(words, &(size_t){0}), &(struct error){0});
}

static void require_rereading(const struct nvcc_command *command)
{
    struct buffer words = {0};
    struct nvcc_command again;
    for (size_t i = 0; i < command->options.count; i++)
        strings_push(&words, command->options.items[i].data);
    strings_push(&words, "k.cu");
    REQUIRE(read_words(&words, &again));
    REQUIRE(again.options.count == command->options.count && !again.output.data);
    REQUIRE(!again.depfile.data == !command->depfile.data);
    REQUIRE(!again.depfile.data || span_is(again.depfile, "k.d"));
    nvcc_command_free(&again);
    buffer_free(&words);
}

static void fuzz(struct span input)
{
    struct buffer words = {0};
    struct nvcc_command command;
    char *text = strndup(input.data, input.size);
    char *rest = text;
    for (const char *word; (word = strsep(&rest, "\n")) && *word;)
        strings_push(&words, word);
    setenv("NVCC_APPEND_FLAGS", rest ? rest : "", 1);
    if (read_words(&words, &command)) {
        REQUIRE(command.source.size && (!command.depfile.data || command.depfile_target.size));
        require_rereading(&command);
    }
    nvcc_command_free(&command);
    buffer_free(&words);
    free(text);
}
