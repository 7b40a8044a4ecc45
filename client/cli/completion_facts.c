#include "client/cli/completion_facts.h"

#include <stdio.h>

/* From the word in capitals that stands for a value in the help. */
static enum offer offer_for(struct span placeholder)
{
    static const struct {
        const char *start;
        enum offer offer;
    } offers[] = {
        {"FILE", OFFER_FILES}, {"OUT", OFFER_FILES},       {"INPUT", OFFER_FILES},
        {"PLAN", OFFER_FILES}, {"NAME=FILE", OFFER_FILES}, {"DIR", OFFER_DIRECTORIES},
        {"KIND", OFFER_KINDS}, {"SHELL", OFFER_SHELLS},
    };
    for (size_t i = 0; i < COUNT_OF(offers); i++)
        if (span_starts(placeholder, span_of(offers[i].start)))
            return offers[i].offer;
    return OFFER_NOTHING;
}

enum offer command_operands(const struct command *command)
{
    struct span help = span_of(command->help);
    struct span synopsis = span_cut(&help, '\n');
    span_cut(&synopsis, ' ');
    return span_contains(synopsis, "-- COMMAND") ? OFFER_PROGRAMS : offer_for(synopsis);
}

static struct span unindented(struct span text)
{
    while (text.size && text.data[0] == ' ')
        text = span_from(text, 1);
    return text;
}

/* `text` is the rest of an option's line, and `help` the lines after it. */
static void read_meaning(struct flag *flag, struct span text, struct span help)
{
    struct buffer whole = {0};
    buffer_printf(&whole, "%.*s", SPAN_ARG(unindented(text)));
    while (span_starts(help, span_of("      "))) {
        struct span line = unindented(span_cut(&help, '\n'));
        buffer_printf(&whole, " %.*s", SPAN_ARG(line));
    }
    struct span rest = unindented(buffer_span(&whole));
    struct span clause = span_cut(&rest, ';');
    snprintf(flag->meaning, sizeof flag->meaning, "%.*s", SPAN_ARG(clause));
    buffer_free(&whole);
}

/* An option's line is "  -n, --limit COUNT   meaning", and may name several options. */
static void read_help(struct flag *flag, struct span help)
{
    while (help.size) {
        struct span line = span_cut(&help, '\n');
        if (!span_starts(line, span_of("  -")))
            continue;
        bool found = false;
        bool placed = !flag->takes_value;
        line = unindented(line);
        while (line.size && line.data[0] != ' ') {
            struct span word = span_cut(&line, ' ');
            if (found && !placed && word.data[0] != '-') {
                flag->offer = offer_for(word);
                placed = true;
            }
            found |= span_is(span_cut(&word, ','), flag->spelling);
        }
        if (found) {
            read_meaning(flag, line, help);
            return;
        }
    }
}

static bool spell(const struct command *command, size_t index, struct flag *flag)
{
    for (const char *letter = command->short_options; letter && *letter; letter++) {
        if (*letter != ':' && index-- == 0) {
            *flag = (struct flag){{'-', *letter}, .takes_value = letter[1] == ':'};
            return true;
        }
    }
    for (const struct option *option = command->options; option && option->name; option++) {
        if (index-- == 0) {
            *flag = (struct flag){.takes_value = option->has_arg == required_argument};
            snprintf(flag->spelling, sizeof flag->spelling, "--%s", option->name);
            return true;
        }
    }
    *flag = (struct flag){"--help", .meaning = "describe this command"};
    return index == 0;
}

bool command_flag(const struct command *command, size_t index, struct flag *flag)
{
    if (!spell(command, index, flag))
        return false;
    read_help(flag, span_of(command->help));
    return true;
}
