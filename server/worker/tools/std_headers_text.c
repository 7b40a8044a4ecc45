/* Makes the standard headers from the files in include/warmjit/device/std, which hold many each.
 *
 * A line of the form "==== cstdint stdint.h ====", in a comment, begins a part and lists the names
 * that it is included by. Parts with one first name are joined, in the order of `makings`, and get
 * a guard. The result is named warmjit/std/cstdint, which is how other parts include it, so that a
 * caller's own <cstdint> does not change them. Each listed name is one line that includes it.
 * Every header begins with the one called __base.
 *
 * They are read under the caller's macros, such as -DN=1024, so their own names are
 * reserved ones. */
#include <ctype.h>

#include "server/base/alloc.h"
#include "server/base/builtin.h"
#include "server/worker/tools/request_edit.h"
#include "server/worker/tools/std_headers.h"

#define MARK "\n/* ==== "

enum role {
    ROLE_PLAIN,
    ROLE_OWN,  /* its parts are left out where libcu.h has defined __WJ_FORWARDED_name */
    ROLE_HOST, /* in its parts, __WJ_HOST is told which header it is in */
};

static const struct making {
    const char *file;
    const struct compiler *only_for;
    enum role role;
} makings[] = {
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

static const char *builtin_text(const char *name)
{
    const struct builtin *file = builtins;
    while (strcmp(file->path + strlen("warmjit/device/"), name) != 0)
        file++;
    return file->text.data;
}

/* Adds the header, with no text, if it is new. */
static struct span *text_of(struct std_headers *headers, struct span name)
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

static struct span in_role(enum role role, struct span name, struct span part)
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

static void add_part(struct std_headers *headers, enum role role, struct span part)
{
    struct span names = span_cut(&part, '\n');
    struct span name = span_cut(&names, ' ');
    char *home = xformat(STD_FOLDER "%.*s", SPAN_ARG(name));
    struct span *text = text_of(headers, span_of(home));
    part = in_role(role, name, part);
    *text = span_of(xformat("%.*s%.*s\n", SPAN_ARG(*text), SPAN_ARG(part)));
    for (; !span_is(name, "===="); name = span_cut(&names, ' '))
        *text_of(headers, name) = span_of(xformat("#include <%s>\n", home));
}

/* As a system header, it draws no warning from hiprtc for a later dialect's syntax. */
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
    for (const struct making *making = makings; making < makings + COUNT_OF(makings); making++) {
        if (making->only_for && making->only_for != compiler)
            continue;
        for (const char *mark = strstr(builtin_text(making->file), MARK); mark;) {
            const char *part = mark + strlen(MARK);
            mark = strstr(part, MARK);
            add_part(&headers, making->role,
                     mark ? (struct span){part, (size_t)(mark - part)} : span_of(part));
        }
    }
    for (size_t i = 0; i < headers.names.count; i++)
        if (span_starts(headers.names.items[i], span_of(STD_FOLDER)))
            headers.texts.items[i] = guarded(headers.names.items[i], headers.texts.items[i]);
    return headers;
}
