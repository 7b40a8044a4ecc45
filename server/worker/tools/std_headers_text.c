/* Builds the standard headers from the files in include/warmjit/device/std, each of which holds
 * parts of many headers.
 *
 * A comment line of the form "==== cstdint stdint.h ====" begins a part, and lists the names by
 * which programs include the part. Parts with the same first name are joined, in the order of
 * `source_files`, and get an include guard. The joined text is named warmjit/std/cstdint. Other
 * parts include the text by that name, so a caller's own <cstdint> does not affect them. Each
 * listed name becomes a header of a single line that includes the joined text. Every joined text
 * begins by including the header __base.
 *
 * The headers are read under the caller's macros, such as -DN=1024, so they use only reserved
 * identifiers internally. */
#include <assert.h>
#include <ctype.h>

#include "server/base/alloc.h"
#include "server/base/builtin.h"
#include "server/worker/tools/request_edit.h"
#include "server/worker/tools/std_headers.h"

#define MARK "\n/* ==== "

enum role {
    ROLE_PLAIN,
    ROLE_OWN,  /* the part is skipped where libcu.h has defined __WJ_FORWARDED_name */
    ROLE_HOST, /* each __WJ_HOST in the part is replaced by a mark with the header's name */
};

static const struct source_file {
    const char *file;
    const struct compiler *only_for;
    /* What is done to each part of a file. */
    enum role role;
} source_files[] = {
    {"std/base.h", NULL, ROLE_PLAIN},
    {"std/libcu.h", &nvrtc_compiler, ROLE_PLAIN},
    {"std/nvrtc.h", &nvrtc_compiler, ROLE_PLAIN},
    {"std/hiprtc.h", &hiprtc_compiler, ROLE_PLAIN},
    {"std/hip_bfloat16.h", &hiprtc_compiler, ROLE_PLAIN},
    {"std/own_traits.h", NULL, ROLE_OWN},
    {"std/own_utilities.h", NULL, ROLE_OWN},
    {"std/own_algorithms.h", NULL, ROLE_OWN},
    {"std/own_numbers.h", NULL, ROLE_OWN},
    {"std/c.h", NULL, ROLE_PLAIN},
    {"std/extras.h", NULL, ROLE_PLAIN},
    {"std/host_c.h", NULL, ROLE_HOST},
    {"std/posix.h", NULL, ROLE_HOST},
    {"std/host_containers.h", NULL, ROLE_HOST},
    {"std/host_services.h", NULL, ROLE_HOST},
};

/* Returns the text of warmjit/device/`name`, which must exist. */
static const char *builtin_text(const char *name)
{
    const struct builtin *file = builtins;
    while (file->path && strcmp(file->path + strlen("warmjit/device/"), name) != 0)
        file++;
    assert(file->path);
    return file->text.data;
}

/* Returns where `headers` keeps the text of the header `name`. A new name is added with no text. */
static struct span *find_or_add_text(struct std_headers *headers, struct span name)
{
    size_t i = 0;
    while (i < headers->names.count && !span_equal(headers->names.items[i], name))
        i++;
    if (i == headers->names.count) {
        spans_add(&headers->names, name);
        spans_add(&headers->texts, (struct span){0});
    }
    return &headers->texts.items[i];
}

char *std_header_word(struct span name)
{
    char *word = xstring(name);
    for (char *letter = word; *letter; letter++)
        if (!isalnum((unsigned char)*letter))
            *letter = '_';
    return word;
}

static struct span apply_role(enum role role, struct span name, struct span part)
{
    struct buffer text = {0};
    switch (role) {
    case ROLE_PLAIN:
        return part;
    case ROLE_OWN:
        buffer_printf(&text, "#ifndef __WJ_FORWARDED_%.*s\n%.*s\n#endif", SPAN_ARG(name),
                      SPAN_ARG(part));
        break;
    case ROLE_HOST:
        buffer_printf(&text, "__WJ_DECLARE_ONLY_IN(%s)\n", std_header_word(name));
        buffer_append_replacing(&text, part, "__WJ_HOST",
                                span_of(xformat("__WJ_ONLY_IN(%s)", std_header_word(name))));
        break;
    }
    return xspan(&text);
}

/* Adds a part to `headers`. `part` starts just after MARK, with the list of names. */
static void add_part(struct std_headers *headers, enum role role, struct span part)
{
    struct span names = span_cut(&part, '\n');
    struct span name = span_cut(&names, ' ');
    char *joined_name = xformat(STD_FOLDER "%.*s", SPAN_ARG(name));
    struct span *text = find_or_add_text(headers, span_of(joined_name));
    part = apply_role(role, name, part);
    *text = span_of(xformat("%.*s%.*s\n", SPAN_ARG(*text), SPAN_ARG(part)));
    for (; !span_is(name, "===="); name = span_cut(&names, ' '))
        *find_or_add_text(headers, name) = span_of(xformat("#include <%s>\n", joined_name));
}

/* Returns `text` inside an include guard. The header is marked as a system header, so that
 * hiprtc does not warn about the syntax of a later dialect. */
static struct span guarded(struct span name, struct span text)
{
    char *word = std_header_word(span_from(name, strlen(STD_FOLDER)));
    return span_of(xformat("#ifndef __WJ_STD_%s\n#define __WJ_STD_%s\n"
                           "#ifdef __clang__\n#pragma clang system_header\n#endif\n"
                           "#include <" STD_FOLDER "__base>\n%.*s#endif\n",
                           word, word, SPAN_ARG(text)));
}

struct std_headers std_headers_for(const struct compiler *compiler)
{
    struct std_headers headers = {0};
    for (const struct source_file *source = source_files;
         source < source_files + COUNT_OF(source_files); source++) {
        if (source->only_for && source->only_for != compiler)
            continue;
        for (const char *mark = strstr(builtin_text(source->file), MARK); mark;) {
            const char *part = mark + strlen(MARK);
            mark = strstr(part, MARK);
            if (mark)
                add_part(&headers, source->role, (struct span){part, (size_t)(mark - part)});
            else
                add_part(&headers, source->role, span_of(part));
        }
    }
    for (size_t i = 0; i < headers.names.count; i++)
        if (span_starts(headers.names.items[i], span_of(STD_FOLDER)))
            headers.texts.items[i] = guarded(headers.names.items[i], headers.texts.items[i]);
    return headers;
}
