#include "client/program/text.h"

#include <ctype.h>
#include <sys/stat.h>

#include "common/files.h"
#include "protocol/request.h"

bool text_read_bytes(const char *name, struct buffer *text, struct error *error)
{
    struct stat status;
    if (stat(name, &status) != 0)
        return error_errno(error, ERROR_HANDBACK, "cannot read %s", name);
    /* Reading a pipe would leave nothing for the real program. */
    if (!S_ISREG(status.st_mode))
        return error_set(error, ERROR_HANDBACK, "%s is not a regular file", name);
    if (status.st_size > SOURCE_LIMIT)
        return error_set(error, ERROR_HANDBACK, "%s " SOURCE_TOO_LONG, name);
    if (!file_read(name, text))
        return error_errno(error, ERROR_HANDBACK, "cannot read %s", name);
    return true;
}

bool text_read_file(const char *name, struct buffer *text, struct error *error)
{
    if (!text_read_bytes(name, text, error))
        return false;
    if (strlen(buffer_span(text).data) != text->size)
        return error_set(error, ERROR_HANDBACK, "%s is not text", name);
    return true;
}

bool text_has_any(struct span text, const char *characters)
{
    for (size_t i = 0; i < text.size; i++)
        if (strchr(characters, text.data[i]))
            return true;
    return false;
}

/* Whether the last word is a path option, or the value of a path option. */
static bool ends_with_path(const struct program *program, struct spans words)
{
    size_t last = words.count - 1;
    if (program_option_at(program, words, last).role == ROLE_PATH)
        return true;
    if (last == 0)
        return false;
    struct program_option previous = program_option_at(program, words, last - 1);
    return previous.role == ROLE_PATH && previous.width == 2;
}

/* Moves the word at the front of `rest` into `word`, without its quotes. Returns the number of
 * quotes. */
static size_t cut_word(struct span *rest, struct buffer *word)
{
    size_t quotes = 0;
    for (; rest->size; *rest = span_from(*rest, 1)) {
        if (quotes % 2 == 0 && isspace((unsigned char)rest->data[0]))
            break;
        if (rest->data[0] == '"')
            quotes++;
        else
            buffer_append(word, rest->data, 1);
    }
    return quotes;
}

bool text_split_options(const struct program *program, struct span text, msgpack_zone *arena,
                        struct spans *words)
{
    bool ok = !text_has_any(text, "'\\");
    while (ok && text.size) {
        if (isspace((unsigned char)text.data[0])) {
            text = span_from(text, 1);
            continue;
        }
        struct buffer word = {0};
        struct span copy;
        size_t quotes = cut_word(&text, &word);
        if (quotes % 2 || word.failed || !arena_join(arena, JOINED(buffer_span(&word)), &copy) ||
            !arena_add(arena, words, copy))
            ok = false;
        else if (quotes)
            ok = ends_with_path(program, *words);
        buffer_free(&word);
    }
    return ok;
}
