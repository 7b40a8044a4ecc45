#include "server/worker/trace/program/locale_files.h"

#include "server/base/alloc.h"
#include "server/worker/trace/program/known_code.h"

#define LOCALES "/usr/lib/locale"

/* Ubuntu keeps its translations in locale-langpack. */
static const char *const catalogues[] = {"/usr/share/locale", "/usr/share/locale-langpack"};
static const char *const domains[] = {"gcc", "cpplib", "gas", "libc"};

static void trace_catalogues(struct span language)
{
    for (size_t i = 0; i < COUNT_OF(catalogues); i++) {
        char *directory = xformat("%s/%.*s/LC_MESSAGES", catalogues[i], SPAN_ARG(language));
        /* The directory's listing covers any catalogue that has GCC's version in its name. */
        known_code_trace(directory);
        for (size_t j = 0; j < COUNT_OF(domains); j++)
            known_code_trace(xformat("%s/%s.mo", directory, domains[j]));
    }
}

/* A locale's name is like "pt_BR.UTF-8@euro". The messages may be under "pt_BR" or "pt". */
static void trace_locale(struct span name)
{
    if (!name.size || span_is(name, "C") || span_is(name, "POSIX") ||
        span_starts(name, span_of("C.")))
        return;
    known_code_trace(LOCALES);
    known_code_trace(LOCALES "/locale-archive");
    name = span_cut(&name, '@');
    name = span_cut(&name, '.');
    trace_catalogues(name);
    trace_catalogues(span_cut(&name, '_'));
}

void locale_files_trace(struct spans environment)
{
    static const char *const names[] = {"LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "LC_MESSAGES"};
    for (size_t i = 0; i < environment.count; i++) {
        struct span value = environment.items[i];
        struct span name = span_cut(&value, '=');
        if (span_is(name, "LOCPATH"))
            while (value.size)
                known_code_trace(xstring(span_cut(&value, ':')));
        else if (span_index(name, names, COUNT_OF(names)) < COUNT_OF(names))
            while (value.size)
                trace_locale(span_cut(&value, ':'));
    }
}
