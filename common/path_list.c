#include "common/path_list.h"

#include <errno.h>
#include <unistd.h>

static size_t count_final_backslashes(const char *text, size_t size)
{
    size_t count = 0;
    while (count < size && text[size - 1 - count] == '\\')
        count++;
    return count;
}

/* Moves the text of `rest` up to the next unescaped colon to the end of `path`, whose length is
 * `*size`, and removes the escapes. */
static bool take_piece(struct span *rest, char path[PATH_MAX], size_t *size)
{
    for (bool escaped = true; escaped;) {
        size_t before = rest->size;
        struct span text = span_cut(rest, ':');
        size_t backslashes = 0;
        if (text.size < before) /* a colon follows the text */
            backslashes = count_final_backslashes(text.data, text.size);
        escaped = backslashes % 2 == 1;
        text.size -= (backslashes + 1) / 2;
        if (*size + text.size + 2 > PATH_MAX) {
            errno = ENAMETOOLONG;
            return false;
        }
        if (text.size)
            memcpy(path + *size, text.data, text.size);
        *size += text.size;
        if (escaped)
            path[(*size)++] = ':';
    }
    path[*size] = '\0';
    return true;
}

bool path_list_next(struct span *rest, char path[PATH_MAX])
{
    size_t size = 0;
    if (!take_piece(rest, path, &size))
        return false;
    /* Try joining the following relative pieces to an absolute path, and keep the longest joined
     * path that exists. */
    size_t kept = size;
    for (struct span ahead = *rest; path[0] == '/' && ahead.size && !strchr("/:", ahead.data[0]);) {
        path[size++] = ':';
        if (!take_piece(&ahead, path, &size))
            break;
        if (access(path, F_OK) == 0) {
            kept = size;
            *rest = ahead;
        }
    }
    path[kept] = '\0';
    return true;
}

static void double_final_backslashes(struct buffer *list)
{
    for (size_t count = count_final_backslashes(list->data, list->size); count; count--)
        buffer_append(list, "\\", 1);
}

void path_list_add(struct buffer *list, bool first, const char *path)
{
    if (!first) {
        double_final_backslashes(list);
        buffer_append(list, ":", 1);
    }
    for (; *path; path++) {
        if (*path == ':') {
            double_final_backslashes(list);
            buffer_append(list, "\\", 1);
        }
        buffer_append(list, path, 1);
    }
}
