#include "server/cache/suspects.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/files.h"
#include "protocol/worker.h"
#include "rewrite/lexer.h"
#include "server/base/builtin.h"
#include "server/base/table.h"
#include "server/base/task.h"
#include "server/cache/second_release.h"

/* What a request or its headers can show. */
enum sign {
    SIGN_SYSTEM_PATH = 1 << 0, /* a path that starts with /dev, /proc or /sys */
    SIGN_ALIAS = 1 << 1,       /* a header with #pragma once, under two paths with one base name */
    SIGN_UNREAD = 1 << 2,      /* a header changed before it could be read */
    SIGN_PACKING = 1 << 3,     /* #pragma pack, in any of its spellings */
};

/* What the headers of one manifest show. These are few and small, and are kept for good. */
struct reading {
    struct table_entry entry;
    struct digest id;
    struct task task;
    struct checked_manifest *checked; /* NULL once they have been read */
    char *cwd;
    unsigned signs;
    struct waitlist waiters;
};

static struct table readings;

/* Whether a path can begin after `before`: it ends with a separator, or an option that takes one.
 */
static bool can_start_path(struct span before)
{
    static const char *const starts[] = {"", "-I", "-isystem", "-idirafter", "-iquote", "-include"};
    size_t word = before.size;
    while (word && !strchr(" \t\n\"'<=:,(", before.data[word - 1]))
        word--;
    return span_index(span_from(before, word), starts, COUNT_OF(starts)) < COUNT_OF(starts);
}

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

/* Comments do not count: those of CUDA's own headers mention /dev and /proc. */
static unsigned signs_in_code(struct span code)
{
    if (!signs_in(code))
        return 0;
    struct buffer bare = {0};
    struct lexer lexer = lexer_start(code);
    for (struct token token; (token = lexer_next(&lexer)).kind != TOKEN_END;) {
        buffer_append(&bare, " ", token.spaced);
        buffer_append(&bare, token.text.data, token.text.size);
    }
    unsigned signs = signs_in(xspan(&bare));
    buffer_free(&bare);
    return signs;
}

static unsigned signs_in_request(const struct request *request)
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
    path_format(path, "%s/%s", dependency->path[0] == '/' ? "" : cwd, dependency->path);
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct path_state now = path_state_of_fd(fd, &text);
    if (fd >= 0)
        close(fd);
    /* The host's preprocessor is in the manifest too, and what it mentions is no include. */
    if (span_starts(xspan(&text), span_of(ELFMAG)))
        text.size = 0;
    unsigned signs =
        dependency_mismatch(dependency, &now, false) ? SIGN_UNREAD : signs_in_code(xspan(&text));

    const struct dependency *first = &manifest->dependencies[dependency->same_as];
    if (first != dependency && span_contains(xspan(&text), "once") &&
        span_equal(path_base(span_of(dependency->path)), path_base(span_of(first->path))))
        signs |= SIGN_ALIAS;
    buffer_free(&text);
    return signs;
}

static void read_headers(struct task *task)
{
    struct reading *reading = CONTAINER_OF(task, struct reading, task);
    const struct manifest *manifest = checked_manifest_contents(reading->checked);
    for (const struct dependency *dependency = manifest->dependencies;
         dependency < manifest->dependencies + manifest->count; dependency++)
        if (dependency->state.kind == PATH_FILE && dependency->state.hashed &&
            !span_starts(span_of(dependency->path), span_of(BUILTIN_ROOT)))
            reading->signs |= signs_in_header(manifest, dependency, reading->cwd);
}

static void on_headers_read(struct task *task)
{
    struct reading *reading = CONTAINER_OF(task, struct reading, task);
    release(reading->checked);
    reading->checked = NULL;
    free(reading->cwd);
    waitlist_wake(&reading->waiters);
}

static struct reading *reading_of(struct checked_manifest *checked, struct span cwd)
{
    struct reading *reading = table_find(&readings, digest_span(checked_manifest_id(checked)));
    if (reading)
        return reading;
    reading = NEW(struct reading);
    reading->id = *checked_manifest_id(checked);
    reading->checked = retain(checked);
    reading->cwd = xstring(cwd);
    TAILQ_INIT(&reading->waiters);
    table_add(&readings, reading, digest_span(&reading->id));
    task_on_pool(&reading->task, read_headers, on_headers_read);
    return reading;
}

static bool any_contains(struct spans list, const char *text)
{
    for (size_t i = 0; i < list.count; i++)
        if (span_contains(list.items[i], text))
            return true;
    return false;
}

/* What release 0.1 may have done to this entry, or NULL. */
static const char *fault_for(const struct requester *requester, unsigned signs)
{
    const struct request *request = requester->request;
    bool hiprtc = request->toolchain.compiler->id == COMPILER_HIPRTC;
    if (requester->toolchain->exposures & EXPOSED_TO_MISSING_HOOKS)
        return "did not see all of this compiler's file calls";
    if (signs & (SIGN_SYSTEM_PATH | SIGN_UNREAD))
        return "did not track paths that start with /dev, /proc or /sys";
    if (signs & SIGN_ALIAS && requester->toolchain->exposures & EXPOSED_TO_PCH_ALIASES)
        return "could read a header twice in spite of #pragma once";
    if (signs & SIGN_PACKING && requester->toolchain->exposures & EXPOSED_TO_LOST_PACKING)
        return "could lose a #pragma pack";
    if (requester->toolchain->exposures & EXPOSED_TO_LOST_LTOIR &&
        (any_contains(request->options, "-dlto") ||
         any_contains(request->options, "-dlink-time-opt")))
        return "did not collect this NVRTC's LTO IR";
    if (request->links && hiprtc &&
        any_contains(request->toolchain.environment, "HIPRTC_LINK_OPTIONS_APPEND="))
        return "gave HIPRTC_LINK_OPTIONS_APPEND to the wrong step";
    return NULL;
}

static enum suspicion suspect(unsigned revision, const char *fault, struct buffer *why)
{
    static const char *const releases[MANIFEST_REVISION] = {"0.1", "0.2"};
    why->size = 0;
    buffer_printf(why, "its entry is from warmjit %s, which %s", releases[revision], fault);
    return ENTRY_SUSPECT;
}

enum suspicion suspects_judge(struct checked_manifest *checked, const struct requester *requester,
                              struct waiter *waiter, struct buffer *why)
{
    unsigned revision = checked_manifest_contents(checked)->revision;
    if (revision >= MANIFEST_REVISION)
        return ENTRY_SOUND;
    const char *lasting_fault = second_release_fault(requester->request, revision > 0);
    if (lasting_fault)
        return suspect(revision, lasting_fault, why);
    if (revision > 0)
        return ENTRY_SOUND;
    struct reading *reading = reading_of(checked, requester->cwd);
    if (reading->checked) {
        waitlist_park(&reading->waiters, waiter, "a file system with its headers");
        return ENTRY_BEING_READ;
    }
    const char *fault = fault_for(requester, reading->signs | signs_in_request(requester->request));
    if (!fault)
        return ENTRY_SOUND;
    return suspect(revision, fault, why);
}
