#include "client/program/command_line.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "client/program/options.h"
#include "common/files.h"
#include "protocol/request.h"

enum { OPTIONS_FILE_DEPTH = 4 };

struct reader {
    struct nvcc_command *command;
    struct error *error;
    unsigned modes;
    bool wants_depfile;
    bool forwards_unknown;
    bool names_language;
    bool in_variable; /* nvcc reads such words by itself, so they are only to be checked */
    unsigned depth;
};

#define REFUSE(reader, ...) error_set((reader)->error, ERROR_HANDBACK, __VA_ARGS__)

static bool join(struct reader *reader, const struct span parts[JOINED_PARTS], struct span *out)
{
    return arena_join(reader->command->arena, parts, out) || REFUSE(reader, "out of memory");
}

static bool add(struct reader *reader, struct spans *list, struct span word)
{
    return arena_add(reader->command->arena, list, word) || REFUSE(reader, "out of memory");
}

static bool has_any(struct span text, const char *characters)
{
    for (size_t i = 0; i < text.size; i++)
        if (strchr(characters, text.data[i]))
            return true;
    return false;
}

/* ---- Words from a file or a variable. ---- */

bool nvcc_read_text(const char *name, struct buffer *text, struct error *error)
{
    struct stat status;
    if (stat(name, &status) != 0)
        return error_errno(error, ERROR_HANDBACK, "cannot read %s", name);
    /* To read a pipe would leave nothing for nvcc. */
    if (!S_ISREG(status.st_mode))
        return error_set(error, ERROR_HANDBACK, "%s is not a regular file", name);
    if (status.st_size > SOURCE_LIMIT)
        return error_set(error, ERROR_HANDBACK, "%s " SOURCE_TOO_LONG, name);
    if (!file_read(name, text))
        return error_errno(error, ERROR_HANDBACK, "cannot read %s", name);
    return strlen(buffer_span(text).data) == text->size ||
           error_set(error, ERROR_HANDBACK, "%s is not text", name);
}

/* CMake quotes a path that has a space. What other quotes mean to nvcc is not written down. */
static bool split(struct reader *reader, struct span text, const char *origin, struct spans *words)
{
    struct buffer word = {0};
    bool ok = !has_any(text, "'\\");
    bool in_quotes = false;
    bool has_quotes = false;
    for (size_t i = 0; i <= text.size && ok; i++) {
        bool ends = i == text.size || (!in_quotes && isspace((unsigned char)text.data[i]));
        struct span copy;
        if (!ends && text.data[i] == '"') {
            in_quotes = !in_quotes;
            has_quotes = true;
        } else if (!ends) {
            buffer_append(&word, &text.data[i], 1);
        } else if (word.size || has_quotes) {
            ok = !in_quotes && !word.failed && join(reader, JOINED(buffer_span(&word)), &copy) &&
                 add(reader, words, copy);
            size_t last = words->count - 1;
            ok = ok && (!has_quotes || nvcc_option_at(*words, last).role == NVCC_PATH ||
                        (last && nvcc_option_at(*words, last - 1).role == NVCC_PATH &&
                         nvcc_option_at(*words, last - 1).width == 2));
            word.size = 0;
            has_quotes = false;
        }
    }
    buffer_free(&word);
    return ok || REFUSE(reader, "%s has quotes or backslashes", origin);
}

static bool take_words(struct reader *reader, struct spans words);

static bool take_options_file(struct reader *reader, struct span path)
{
    struct buffer text = {0};
    struct spans words = {0};
    if (has_any(path, ",") || reader->depth == OPTIONS_FILE_DEPTH)
        return REFUSE(reader, "it has a list of options files, or they go too deep");
    bool ok = nvcc_read_text(path.data, &text, reader->error) &&
              split(reader, buffer_span(&text), path.data, &words);
    buffer_free(&text);
    reader->depth++;
    ok = ok && take_words(reader, words);
    reader->depth--;
    return ok;
}

static bool check_variable(struct reader *reader, const char *name)
{
    struct spans words = {0};
    reader->in_variable = true;
    return split(reader, span_of(getenv(name)), name, &words) && take_words(reader, words);
}

/* ---- Options. ---- */

static bool take_once(struct reader *reader, struct span *slot, struct span value, const char *what)
{
    if (slot->data)
        return REFUSE(reader, "it has more than one %s", what);
    if (!value.size || has_any(value, "\"\\,"))
        return REFUSE(reader, "its %s has a name that nvcc may change", what);
    *slot = value;
    return true;
}

static bool is_passed_on(const struct reader *reader, struct nvcc_option option, struct span word)
{
    switch (option.role) {
    case NVCC_UNKNOWN:
        return reader->forwards_unknown && nvcc_is_host_option(word);
    case NVCC_FORWARDED:
        return !nvcc_forwards_trouble(option.value);
    case NVCC_TARGET:
        return !span_contains(option.value, "native");
    case NVCC_PLAIN:
    case NVCC_LANGUAGE:
    case NVCC_PATH:
    case NVCC_FORWARDS_UNKNOWN:
        return true;
    case NVCC_MODE:
    case NVCC_OBJECT_MODE:
    case NVCC_DEPENDENCIES:
        return !reader->in_variable;
    default:
        return false;
    }
}

static bool take_option(struct reader *reader, struct nvcc_option option, const struct span *words)
{
    struct nvcc_command *command = reader->command;
    struct span value = words[option.width - 1];
    /* nvcc starts its steps through a shell. */
    if (has_any(value, "$`\n"))
        return REFUSE(reader, "a shell would expand %s", value.data);
    if (is_passed_on(reader, option, words[0])) {
        reader->modes += option.role == NVCC_MODE || option.role == NVCC_OBJECT_MODE;
        reader->wants_depfile |= option.role == NVCC_DEPENDENCIES;
        reader->forwards_unknown |= option.role == NVCC_FORWARDS_UNKNOWN;
        reader->names_language |= option.role == NVCC_LANGUAGE;
        command->makes_object |= option.role == NVCC_OBJECT_MODE;
        return reader->in_variable ||
               (add(reader, &command->options, words[0]) &&
                (option.width == 1 || add(reader, &command->options, value)));
    }
    switch (reader->in_variable ? NVCC_UNKNOWN : option.role) {
    case NVCC_OPERAND:
        return take_once(reader, &command->source, option.value, "input");
    case NVCC_OUTPUT:
        return take_once(reader, &command->output, option.value, "output");
    case NVCC_DEPFILE:
        return take_once(reader, &command->depfile, option.value, "depfile");
    case NVCC_DEPFILE_TARGET:
        return take_once(reader, &command->depfile_target, option.value, "target");
    case NVCC_OPTIONS_FILE:
        return take_options_file(reader, option.value);
    default:
        return REFUSE(reader, "warmjit cannot account for %s%s%s", words[0].data,
                      option.width == 2 ? " " : "", option.width == 2 ? value.data : "");
    }
}

static bool take_words(struct reader *reader, struct spans words)
{
    for (size_t i = 0; i < words.count;) {
        struct nvcc_option option = nvcc_option_at(words, i);
        if (!take_option(reader, option, &words.items[i]))
            return false;
        i += option.width;
    }
    return true;
}

/* ---- The whole. ---- */

static struct span without_extension(struct span path)
{
    path.size -= path_extension(path).size;
    return path;
}

/* For any other input, such as PTX, nvcc makes an object's module id from the output's path. */
static bool has_source_language(const struct reader *reader)
{
    static const char *const extensions[] = {".cu", ".c", ".cc", ".cpp", ".cxx"};
    struct span extension = path_extension(reader->command->source);
    return reader->names_language ||
           span_index(extension, extensions, COUNT_OF(extensions)) < COUNT_OF(extensions);
}

static bool name_depfile(struct reader *reader)
{
    struct nvcc_command *command = reader->command;
    struct span output = command->output;
    if (!reader->wants_depfile)
        return (!command->depfile.data && !command->depfile_target.data) ||
               REFUSE(reader, "it names a depfile or its target, and asks for none");
    if (!output.data &&
        !join(reader, JOINED(without_extension(path_base(command->source)), span_of(".o")),
              &output))
        return false;
    if (!command->depfile_target.data)
        command->depfile_target = output;
    if (!command->depfile.data && without_extension(output).size == output.size &&
        has_any(output, "."))
        return REFUSE(reader, "the name of its depfile is not clear");
    return command->depfile.data ||
           join(reader, JOINED(without_extension(output), span_of(".d")), &command->depfile);
}

static bool is_compile(struct spans words)
{
    bool found = false;
    for (size_t i = 0; i < words.count;) {
        struct nvcc_option option = nvcc_option_at(words, i);
        if (option.role == NVCC_QUERY)
            return false;
        struct span extension = path_extension(words.items[i]);
        found |= option.role == NVCC_MODE || option.role == NVCC_OBJECT_MODE ||
                 (option.role == NVCC_OPERAND && span_is(extension, ".cu"));
        i += option.width;
    }
    return found;
}

bool nvcc_command_read(struct nvcc_command *command, char *const *words, struct error *error)
{
    *command = (struct nvcc_command){.arena = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE)};
    struct reader reader = {.command = command, .error = error};
    struct spans all = {0};
    if (!command->arena)
        return REFUSE(&reader, "out of memory");
    for (; *words; words++)
        if (!add(&reader, &all, span_of(*words)))
            return false;
    command->compiles = is_compile(all);
    if (!take_words(&reader, all) || !check_variable(&reader, "NVCC_PREPEND_FLAGS") ||
        !check_variable(&reader, "NVCC_APPEND_FLAGS"))
        return false;
    if (reader.modes != 1 || !command->source.data)
        return REFUSE(&reader, "it is not one source to -cubin, -ptx, -fatbin, -c or -dc");
    if (span_is(command->output, "-"))
        return REFUSE(&reader, "its output is standard output");
    command->compiles = true;
    if (command->makes_object && !has_source_language(&reader))
        return REFUSE(&reader, "it makes an object from something other than CUDA, C or C++");
    return name_depfile(&reader);
}

void nvcc_command_free(struct nvcc_command *command)
{
    if (command->arena)
        msgpack_zone_free(command->arena);
}
