#include "server/worker/compiled_texts.h"

#include <fcntl.h>
#include <unistd.h>

#include "server/base/alloc.h"
#include "server/base/builtin.h"
#include "server/base/table.h"

/* A header that this process has read, or the job that left its snapshot. */
struct read_header {
    struct table_entry entry; /* the key is the path */
    struct path_state state;
    struct span text;
};

static struct table read_headers;

static void add_text(struct compiled_texts *texts, enum text_origin origin, const char *title,
                     struct span text)
{
    texts->items[texts->count++] = (struct compiled_text){origin, span_of(title), text, false};
}

static void add_list(struct compiled_texts *texts, enum text_origin origin, const char *title,
                     struct spans list)
{
    for (size_t i = 0; i < list.count; i++)
        add_text(texts, origin, title, list.items[i]);
}

/* Returns `option` as a #define line, without any -D or --define-macro= at the front. */
static struct span as_definition(struct span option)
{
    static const char *const prefixes[] = {"-D", "--define-macro", "="};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (span_starts(option, span_of(prefixes[i])))
            option = span_from(option, strlen(prefixes[i]));
    return span_of(xformat("#define %.*s", SPAN_ARG(option)));
}

static bool is_as_compiled(const struct read_header *header, const struct dependency *dependency)
{
    const bool compares_times = false;
    return !dependency_mismatch(dependency, &header->state, compares_times);
}

static const struct read_header *find_or_read(const struct dependency *dependency)
{
    struct read_header *header = table_find(&read_headers, span_of(dependency->path));
    if (header && is_as_compiled(header, dependency))
        return header;
    if (!header) {
        header = NEW(struct read_header);
        table_add(&read_headers, header, span_of(xstring(span_of(dependency->path))));
    }
    struct buffer text = {0};
    int fd = open(dependency->path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    header->state = path_state_of_fd(fd, &text);
    header->text = xspan(&text);
    if (fd >= 0)
        close(fd);
    return header;
}

static void add_file(struct compiled_texts *texts, const struct dependency *dependency)
{
    const struct read_header *header = find_or_read(dependency);
    if (!is_as_compiled(header, dependency))
        texts->changed = dependency->path;
    /* A file of LLVM bitcode, such as a device library, is not source text. */
    if (!span_starts(header->text, span_of("BC\xc0\xde")))
        add_text(texts, TEXT_FILE, header->entry.key.data, header->text);
}

/* A file that was not hashed was only looked for, and never read. `is_code` marks executables and
 * shared libraries. */
static bool is_header(const struct dependency *dependency)
{
    return dependency->state.kind == PATH_FILE && dependency->state.hashed &&
           !dependency->is_code && !span_starts(span_of(dependency->path), span_of(BUILTIN_ROOT));
}

struct compiled_texts compiled_texts_gather(const struct request *request,
                                            const struct manifest *manifest)
{
    struct spans variables = request->toolchain.environment;
    size_t capacity = 1 + request->name_expressions.count + request->header_texts.count +
                      variables.count + request->options.count + manifest->count;
    struct compiled_texts texts = {.items = xcalloc(capacity, sizeof(struct compiled_text))};
    add_text(&texts, TEXT_SOURCE, "the source", request->source);
    add_list(&texts, TEXT_SOURCE, "a name expression", request->name_expressions);
    add_list(&texts, TEXT_IN_MEMORY, "an in-memory header", request->header_texts);
    add_list(&texts, TEXT_IN_MEMORY, "a variable", variables);
    for (size_t i = 0; i < request->options.count; i++)
        add_text(&texts, TEXT_OPTION, "an option", as_definition(request->options.items[i]));
    for (size_t i = 0; i < manifest->count; i++)
        if (is_header(&manifest->dependencies[i]))
            add_file(&texts, &manifest->dependencies[i]);
    return texts;
}
