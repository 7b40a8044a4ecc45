#include "server/worker/trace/program/forwarding_script.h"

#include <ctype.h>

#include "common/paths.h"
#include "common/program_names.h"
#include "server/base/alloc.h"

/* ---- Variables. ---- */

static struct span leading_name(struct span text)
{
    size_t size = 0;
    while (size < text.size && (isalnum((unsigned char)text.data[size]) || text.data[size] == '_'))
        size++;
    return (struct span){text.data, size};
}

/* Whether a shell in a job may have another value for `name` than the caller's shell, even if the
 * request has the caller's value. The shell or the job sets such a variable, or the client shortens
 * it or leaves it out. */
static bool differs_in_job(struct span name)
{
    static const char *const names[] = {"_",        "COLORTERM", "COLUMNS", "DIRSTACK",  "EUID",
                                        "GROUPS",   "HOSTNAME",  "LINES",   "MAKEFLAGS", "NOCOLOR",
                                        "NO_COLOR", "OLDPWD",    "PATH",    "PPID",      "PWD",
                                        "RANDOM",   "SECONDS",   "SHELL",   "SHELLOPTS", "SHLVL",
                                        "SRANDOM",  "TZ",        "UID"};
    static const char *const starts[] = {"BASH", "CCACHE_", "EPOCH", "LD_",
                                         "TEMP", "TERM",    "TMP",   "WARMJIT_"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (span_starts(name, span_of(starts[i])))
            return true;
    return span_index(name, names, COUNT_OF(names)) < COUNT_OF(names);
}

/* `rest` follows a "$". Accepts an argument, $NAME, ${NAME} and ${NAME:-DEFAULT}. */
static bool take_expansion(struct span rest, struct forwarding_script *script)
{
    bool has_braces = span_starts(rest, span_of("{"));
    if (has_braces)
        rest = span_from(rest, 1);
    struct span name = leading_name(rest);
    if (span_starts(rest, span_of("@")))
        name.size = 1;
    struct span after = span_from(rest, name.size);
    if (!name.size || differs_in_job(name) ||
        (has_braces && !span_starts(after, span_of("}")) && !span_starts(after, span_of(":-"))))
        return false;
    if (!span_is(name, "@"))
        XARRAY_PUSH(&script->variables, name);
    return true;
}

/* Notes the variables of `line`. Fails on any character with which a shell could run, redirect or
 * match anything. A "{" must follow a "$", since bash turns $A{B,C} into $AB $AC. */
static bool take_characters(struct span line, struct forwarding_script *script)
{
    for (size_t i = 0; i < line.size; i++) {
        char c = line.data[i];
        bool is_allowed = isalnum((unsigned char)c) || (c && strchr(" \t\"'_-+=/.,:@}", c));
        if (c == '{')
            is_allowed = i > 0 && line.data[i - 1] == '$';
        if (c == '$')
            is_allowed = take_expansion(span_from(line, i + 1), script);
        if (!is_allowed)
            return false;
    }
    return true;
}

/* ---- Lines. ---- */

struct words ARRAY_OF(struct span);

/* Splits `line` at the blanks outside quotes. Fails if a quote is left open. */
static bool split_words(struct span line, struct words *words)
{
    char quote = '\0';
    size_t start = 0;
    for (size_t i = 0; i <= line.size; i++) {
        char c = ' ';
        if (i < line.size)
            c = line.data[i];
        if (c == quote) {
            quote = '\0';
        } else if (!quote && (c == '"' || c == '\'')) {
            quote = c;
        } else if (!quote && isblank((unsigned char)c)) {
            if (i > start)
                XARRAY_PUSH(words, (struct span){line.data + start, i - start});
            start = i + 1;
        }
    }
    return !quote;
}

static bool is_assignment(struct span word)
{
    struct span name = leading_name(word);
    return name.size && span_starts(span_from(word, name.size), span_of("="));
}

static bool names_driver(struct span word)
{
    struct span file_name = path_base(word);
    if (span_starts(word, span_of("\"")) && file_name.size)
        file_name.size--;
    struct span program = span_of(program_name_of_file(file_name));
    return !is_assignment(word) && !span_contains(file_name, "$") &&
           (span_is(program, "gcc") || span_is(program, "clang"));
}

static bool is_forwarding_command(struct words words)
{
    if (!words.count)
        return true;
    struct span first = words.items[0];
    if (words.count == 1 && is_assignment(first))
        return true;
    if (words.count == 1)
        return names_driver(first);
    struct span second = words.items[1];
    if (span_is(first, "export"))
        return words.count == 2 && is_assignment(second);
    if (span_is(first, "set"))
        return words.count == 2 && (span_is(second, "-e") || span_is(second, "-eu"));
    if (span_is(first, "exec"))
        return names_driver(second);
    return names_driver(first);
}

static bool take_first_line(struct span line, struct forwarding_script *script)
{
    static const char *const shells[] = {"#!/bin/sh",   "#!/usr/bin/sh",   "#!/usr/bin/env sh",
                                         "#!/bin/bash", "#!/usr/bin/bash", "#!/usr/bin/env bash"};
    if (span_index(line, shells, COUNT_OF(shells)) == COUNT_OF(shells))
        return false;
    script->is_for_bash = span_contains(line, "bash");
    line = span_from(line, strlen("#!"));
    script->interpreter = span_cut(&line, ' ');
    return true;
}

/* Takes the next line off `text`, with the lines that backslashes join to it. A comment is not
 * continued, and is returned as an empty line. */
static struct span take_line(struct span *text)
{
    struct span line = span_cut(text, '\n');
    while (line.size && isblank((unsigned char)line.data[0]))
        line = span_from(line, 1);
    if (span_starts(line, span_of("#")))
        return span_of("");
    /* An empty line ends the command, even if what has been joined then ends in a backslash. */
    for (struct span last = line; last.size && last.data[last.size - 1] == '\\' && text->size;) {
        line.size--;
        last = span_cut(text, '\n');
        line = span_of(xformat("%.*s%.*s", SPAN_ARG(line), SPAN_ARG(last)));
    }
    return line;
}

bool forwarding_script_read(struct span text, struct forwarding_script *script)
{
    *script = (struct forwarding_script){0};
    if (!text.size || memchr(text.data, '\0', text.size) ||
        !take_first_line(span_cut(&text, '\n'), script))
        return false;
    while (text.size) {
        struct span line = take_line(&text);
        struct words words = {0};
        if (!take_characters(line, script) || !split_words(line, &words) ||
            !is_forwarding_command(words))
            return false;
    }
    return true;
}
