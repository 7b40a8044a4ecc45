#include "client/cli/help.h"

#include "common/span.h"

enum { LINE_WIDTH = 80, INDENT = 2, GAP = 3 };

void help_print_overview(FILE *stream, const struct command *const *list)
{
    fputs("Usage: warmjit COMMAND [OPTION]...\n\n"
          "Compiles GPU kernels through a daemon that compiles each once and remembers it.\n\n",
          stream);
    for (size_t i = 0; list[i]; i++)
        fprintf(stream, "  %-11s %s\n", list[i]->name, list[i]->summary);
    fputs("\n'warmjit /PATH/PROGRAM ...' serves a compiler, and runs any other program as it is.\n"
          "'warmjit help COMMAND' describes one. 'warmjit --version' prints the release.\n"
          "Exit status: 0 done, 1 the source does not compile or link, 2 bad usage or input,\n"
          "3 the service failed.\n",
          stream);
}

/* The left column, such as "-n, --limit COUNT". */
struct label {
    char text[LINE_WIDTH];
};

static struct label label_of(const struct command_option *option)
{
    struct label label = {""};
    char *end = label.text;
    if (option->short_form)
        end = stpcpy(end, option->short_form);
    if (option->short_form && option->long_form)
        end = stpcpy(end, ", ");
    if (option->long_form)
        end = stpcpy(end, option->long_form);
    if (option->value)
        snprintf(end, sizeof label.text - (size_t)(end - label.text), " %s", option->value);
    return label;
}

/* Prints `text`, wrapped at LINE_WIDTH. Each line starts at column `margin`, where the cursor must
 * already be. */
static void print_wrapped(struct span text, size_t margin)
{
    size_t column = margin;
    while (text.size) {
        struct span word = span_cut(&text, ' ');
        if (column > margin && column + 1 + word.size > LINE_WIDTH) {
            printf("\n%*s", (int)margin, "");
            column = margin;
        }
        if (column > margin) {
            putchar(' ');
            column++;
        }
        printf("%.*s", SPAN_ARG(word));
        column += word.size;
    }
    putchar('\n');
}

static void print_options(const struct command_option *options, size_t count)
{
    size_t widest = 0;
    for (size_t i = 0; i < count; i++) {
        struct label label = label_of(&options[i]);
        if (strlen(label.text) > widest)
            widest = strlen(label.text);
    }
    for (size_t i = 0; i < count; i++) {
        struct label label = label_of(&options[i]);
        printf("%*s%-*s", INDENT, "", (int)(widest + GAP), label.text);
        print_wrapped(span_of(options[i].meaning), INDENT + widest + GAP);
    }
}

void help_print_command(const struct command *command)
{
    printf("Usage: warmjit %s", command->name);
    if (command->synopsis)
        printf(" %s", command->synopsis);
    printf("\n\n%s", command->description);
    if (command->options) {
        putchar('\n');
        print_options(command->options, command_option_count(command));
    }
}
