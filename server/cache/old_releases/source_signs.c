#include "server/cache/old_releases/source_signs.h"

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include "common/files.h"
#include "rewrite/lexer.h"
#include "server/base/alloc.h"
#include "server/base/builtin.h"

/* Whether a path can begin right after the text `before`, because that text ends with a separator
 * or with an option that takes a path. */
static bool can_start_path(struct span before)
{
    static const char *const starts[] = {"", "-I", "-isystem", "-idirafter", "-iquote", "-include"};
    size_t word = before.size;
    while (word && !strchr(" \t\n\"'<=:,(", before.data[word - 1]))
        word--;
    return span_index(span_from(before, word), starts, COUNT_OF(starts)) < COUNT_OF(starts);
}

/* Whether `text` has a path that starts with the directory `top`. /dev/shm does not count. */
static bool names_path_below(struct span text, const char *top)
{
    for (struct span rest = text; rest.size;) {
        const char *found = memmem(rest.data, rest.size, top, strlen(top));
        if (!found)
            break;
        struct span path = span_from(text, (size_t)(found - text.data));
        rest = span_from(path, strlen(top));
        if ((!rest.size || strchr("/: ", rest.data[0])) &&
            can_start_path((struct span){text.data, text.size - path.size}) &&
            !span_starts(path, span_of("/dev/shm")))
            return true;
    }
    return false;
}

static bool mentions_packing(struct span text)
{
    for (const char *found; text.size && (found = memmem(text.data, text.size, "ragma", 5));) {
        text = span_from(text, (size_t)(found - text.data) + strlen("ragma"));
        while (text.size && strchr(" \t\r\n\\(\"", text.data[0]))
            text = span_from(text, 1);
        if (span_starts(text, span_of("pack")))
            return true;
    }
    return false;
}

static unsigned signs_in(struct span text)
{
    unsigned signs = 0;
    if (names_path_below(text, "/dev") || names_path_below(text, "/proc") ||
        names_path_below(text, "/sys"))
        signs |= SIGN_SYSTEM_PATH;
    if (mentions_packing(text))
        signs |= SIGN_PACKING;
    return signs;
}

/* Like signs_in(), but skips comments. The comments in CUDA's own headers mention /dev and /proc.
 */
static unsigned signs_in_code(struct span code)
{
    if (!signs_in(code))
        return 0;
    struct buffer bare = {0};
    struct lexer lexer = lexer_start(code);
    for (struct token token; (token = lexer_next(&lexer)).kind != TOKEN_END;) {
        if (token.spaced)
            buffer_append(&bare, " ", 1);
        buffer_append(&bare, token.text.data, token.text.size);
    }
    unsigned signs = signs_in(xspan(&bare));
    buffer_free(&bare);
    return signs;
}

unsigned signs_in_request(const struct request *request)
{
    const struct spans lists[] = {request->options, request->header_names,
                                  request->toolchain.environment};
    unsigned signs =
        signs_in_code(request->source) | signs_in(request->name) | signs_in(request->cwd);
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (size_t j = 0; j < lists[i].count; j++)
            signs |= signs_in(lists[i].items[j]);
    for (size_t i = 0; i < request->header_texts.count; i++)
        signs |= signs_in_code(request->header_texts.items[i]);
    return signs;
}

static unsigned signs_in_header(const struct manifest *manifest,
                                const struct dependency *dependency, const char *cwd)
{
    char path[PATH_MAX];
    struct buffer text = {0};
    if (dependency->path[0] == '/')
        cwd = "";
    path_format(path, "%s/%s", cwd, dependency->path);
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct path_state now = path_state_of_fd(fd, &text);
    if (fd >= 0)
        close(fd);
    /* The host's preprocessor is in the manifest too, and the paths in that program are not
     * includes. */
    if (span_starts(xspan(&text), span_of(ELFMAG)))
        text.size = 0;
    unsigned signs = SIGN_UNREAD;
    if (!dependency_mismatch(dependency, &now, false))
        signs = signs_in_code(xspan(&text));

    const struct dependency *first = &manifest->dependencies[dependency->same_as];
    if (first != dependency && span_contains(xspan(&text), "once") &&
        span_equal(path_base(span_of(dependency->path)), path_base(span_of(first->path))))
        signs |= SIGN_ALIAS;
    buffer_free(&text);
    return signs;
}

unsigned signs_in_headers(const struct manifest *manifest, const char *cwd)
{
    unsigned signs = 0;
    for (size_t i = 0; i < manifest->count; i++) {
        const struct dependency *dependency = &manifest->dependencies[i];
        if (dependency->state.kind == PATH_FILE && dependency->state.hashed &&
            !span_starts(span_of(dependency->path), span_of(BUILTIN_ROOT)))
            signs |= signs_in_header(manifest, dependency, cwd);
    }
    return signs;
}
