#include "server/worker/trace/program/perl_script.h"

#include <ctype.h>

#include "common/files.h"
#include "server/base/alloc.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

static bool is_in(struct span word, const char *list)
{
    return strstr(list, xformat(" %.*s ", SPAN_ARG(word)));
}

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t");
}

/* Whether `word` is a function that sees or changes the system unseen, runs other text as code, or
 * gives the order of a hash, which is random. */
static bool is_untraced_function(struct span word)
{
    static const char names[] =
        " alarm chown do each eval fork getlogin getpgrp getppid getpriority gmtime ioctl keys kill"
        " localtime lstat mkdir rand require rmdir setpriority sleep socket srand stat STDIN "
        "syscall"
        " time times truncate umask utime values ";
    static const char *const starts[] = {"getgr",    "gethost", "getnet",
                                         "getproto", "getpw",   "getserv"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (span_starts(word, span_of(starts[i])))
            return true;
    return is_in(word, names);
}

/* `text` follows the word "use". */
static bool uses_known_module(const char *text)
{
    static const char modules[] =
        " Cwd File::Basename File::Spec::Functions File::Temp Getopt::Long"
        " lib strict warnings " PERL_HIP_MODULE " ";
    text = skip_blanks(text);
    bool is_version = isdigit((unsigned char)text[0]) || span_starts(span_of(text), span_of("v5."));
    return is_version || is_in((struct span){text, strspn(text, NAME_CHARACTERS ":")}, modules);
}

/* `text` follows the word "ENV". Accepts {NAME}, with or without quotes. */
static bool take_variable(struct event_reader *reader, const char *text)
{
    if (*text != '{')
        return false;
    text += 1 + strspn(text + 1, "'\"");
    struct span name = {text, strspn(text, NAME_CHARACTERS)};
    text += name.size;
    if (!name.size || text[strspn(text, "'\"")] != '}')
        return false;
    event_reader_note_variable(reader, xstring(name));
    return true;
}

/* `text` follows a "$". Whether that is a process id, a user, a group or the time. */
static bool is_untraced_variable(const char *text)
{
    if (text[0] == '$')
        return !strspn(text + 1, NAME_CHARACTERS "{");
    return strspn(text, "<>()") || span_starts(span_of(text), span_of("^T"));
}

/* Whether `word`, which follows a dash, tests a file's age or a terminal. */
static bool is_untraced_test(struct span word)
{
    const char *operand = word.data + word.size;
    return is_in(word, " A C M t ") && *operand != '\'' && strspn(skip_blanks(operand), "$\"'(_S");
}

/* `before` is the character before `word`. */
static bool take_word(struct event_reader *reader, struct span word, char before,
                      bool starts_statement)
{
    const char *rest = word.data + word.size;
    if (span_is(word, "ENV"))
        return before == '$' && take_variable(reader, rest);
    if (before == '-')
        return !is_untraced_test(word) && !is_untraced_function(word);
    if (strchr("$@%", before))
        return true;
    if (span_is(word, "use") && starts_statement)
        return uses_known_module(rest);
    return !is_untraced_function(word);
}

static bool take_line(struct event_reader *reader, const char *line)
{
    char before = ' ';
    bool starts_statement = true;
    for (const char *text = line; *text;) {
        struct span word = {text, strspn(text, NAME_CHARACTERS)};
        if (word.size && !take_word(reader, word, before, starts_statement))
            return false;
        if (*text == '$' && is_untraced_variable(text + 1))
            return false;
        if (!word.size)
            word.size = 1;
        if (!isblank((unsigned char)*text))
            starts_statement = strchr(";{}", *text);
        text += word.size;
        before = text[-1];
    }
    return true;
}

/* A line that looks like a comment may be part of a string or a here-document. Returns the line
 * from the first place at which Perl would then run code or read a variable of the process. */
static const char *skip_comment(const char *line)
{
    static const char *const starts[] = {"$ENV", "$$", "$^", "${\\", "@{"};
    for (; *line; line++)
        for (size_t i = 0; i < COUNT_OF(starts); i++)
            if (strncmp(line, starts[i], strlen(starts[i])) == 0)
                return line;
    return line;
}

bool perl_script_trace(struct event_reader *reader, const char *path)
{
    struct buffer text = {0};
    if (!file_read(path, &text) || strlen(xspan(&text).data) != text.size)
        return false;
    for (struct span rest = xspan(&text); rest.size;) {
        const char *line = skip_blanks(xstring(span_cut(&rest, '\n')));
        if (*line == '#')
            line = skip_comment(line);
        if (!take_line(reader, line))
            return false;
    }
    return true;
}
