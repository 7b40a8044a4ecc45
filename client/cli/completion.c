/* `warmjit completion`: prints a completion script for bash, zsh or fish. Each script is generated
 * from the table of commands and from each command's table of options. */
#include <stdio.h>

#include "client/cli/arguments.h"
#include "common/span.h"

#define KINDS "cubin ptx ltoir optixir hsaco bitcode"
#define SHELLS "bash zsh fish"

/* For each enum completion, the text that tells each shell what to offer. The script in bash_tail
 * tests the words in the `bash` column. */
static const struct {
    const char *bash;
    const char *zsh;
    const char *fish;
} actions[COMPLETE_COUNT] = {
    [COMPLETE_NOTHING] = {"nothing", ":value: ", "-f"},
    [COMPLETE_FILES] = {"files", ":file:_files", "-F"},
    [COMPLETE_DIRECTORIES] = {"directories", ":directory:_files -/",
                              "-f -a '(__fish_complete_directories)'"},
    [COMPLETE_PROGRAMS] = {"programs", "::command:_normal",
                           "-f -a '(__fish_complete_subcommand --fcs-skip=2 --record)'"},
    [COMPLETE_OUTPUT_KINDS] = {"kinds", ":kind:(" KINDS ")", "-f -a '" KINDS "'"},
    [COMPLETE_SHELLS] = {"shells", ":shell:(" SHELLS ")", "-f -a '" SHELLS "'"},
};

typedef void option_printer(const struct command *command, const struct command_option *option,
                            const char *spelling);

/* Calls `print` for each spelling of each option, and last for --help, which every command has. */
static void for_each_spelling(const struct command *command, option_printer *print)
{
    static const struct command_option help = FLAG_ROW("--help", 'h', "describe this command");
    for (size_t i = 0; i < command_option_count(command); i++) {
        const struct command_option *option = &command->options[i];
        if (option->short_form)
            print(command, option, option->short_form);
        if (option->long_form)
            print(command, option, option->long_form);
    }
    print(command, &help, help.long_form);
}

/* Prints `text` up to the first semicolon, escaped for use inside single quotes. Each character
 * that is listed in `special` gets a backslash. */
static void print_description(const char *text, const char *special)
{
    for (; *text && *text != ';'; text++) {
        if (*text == '\'')
            fputs("'\\''", stdout);
        else if (strchr(special, *text))
            printf("\\%c", *text);
        else
            putchar(*text);
    }
}

static const char bash_head[] =
    "_warmjit() {\n"
    "    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}\n"
    "    local commands options='' operands=nothing offer='' words='' i\n"
    "    # The shell splits --emit=ptx at the sign.\n"
    "    if [[ $word == = ]]; then\n"
    "        word=\n"
    "    elif [[ $previous == = ]]; then\n"
    "        previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
    "    fi\n";

static const char bash_tail[] =
    "    help) operands=commands ;;\n"
    "    esac\n"
    "    ((COMP_CWORD > 1)) || operands=commands options='--help --version'\n"
    "    [[ $offer || $word != -* ]] || offer=options\n"
    "    for ((i = 2; i < COMP_CWORD; i++)); do\n"
    "        [[ ${COMP_WORDS[i]} == -- ]] && offer=$operands && break\n"
    "    done\n"
    "    offer=${offer:-$operands}\n"
    "    [[ $offer == programs && $previous != @(run|--) ]] && offer=files\n"
    "    COMPREPLY=()\n"
    "    case $offer in\n"
    "    files) compopt -o default ;;\n"
    "    directories) compopt -o dirnames ;;\n"
    "    programs) compopt -o filenames && mapfile -t COMPREPLY < <(compgen -c -- \"$word\") ;;\n"
    "    commands) words=\"$commands help\" ;;\n"
    "    options) words=$options ;;\n"
    "    kinds) words='" KINDS "' ;;\n"
    "    shells) words='" SHELLS "' ;;\n"
    "    esac\n"
    "    [[ -z $words ]] || mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
    "}\n"
    "complete -F _warmjit warmjit\n";

static void print_bash_option(const struct command *command, const struct command_option *option,
                              const char *spelling)
{
    (void)command;
    printf("        options+=' %s'\n", spelling);
    if (option->value)
        printf("        [[ $previous == %s ]] && offer=%s\n", spelling,
               actions[option->completion].bash);
}

static void print_bash(void)
{
    printf("%s    commands='", bash_head);
    for (size_t n = 0; commands[n]; n++)
        printf(" %s", commands[n]->name);
    puts("'\n    case ${COMP_WORDS[1]} in");
    for (size_t n = 0; commands[n]; n++) {
        const struct command *command = commands[n];
        printf("    %s)\n        operands=%s\n", command->name, actions[command->operands].bash);
        for_each_spelling(command, print_bash_option);
        puts("        ;;");
    }
    fputs(bash_tail, stdout);
}

static void print_zsh_option(const struct command *command, const struct command_option *option,
                             const char *spelling)
{
    (void)command;
    printf(" \\\n    '*%s", spelling);
    if (option->value)
        putchar(spelling == option->long_form ? '=' : '+');
    putchar('[');
    print_description(option->meaning, "[]:\\");
    putchar(']');
    if (option->value)
        fputs(actions[option->completion].zsh, stdout);
    putchar('\'');
}

static void print_zsh_command(const struct command *command)
{
    bool runs_program = command->operands == COMPLETE_PROGRAMS;
    printf("%s)\n", command->name);
    if (runs_program)
        puts("    local -i end=$words[(i)--]\n"
             "    ((end < CURRENT)) && { shift end words; ((CURRENT -= end)); _normal; return }");
    fputs("    _arguments -S", stdout);
    for_each_spelling(command, print_zsh_option);
    if (command->operands != COMPLETE_NOTHING)
        printf(" \\\n    '%s*%s'", runs_program ? "(-)" : "", actions[command->operands].zsh);
    puts(" ;;");
}

static void print_zsh(void)
{
    puts("#compdef warmjit\nlocal -a names=(");
    for (size_t n = 0; commands[n]; n++) {
        const struct command *command = commands[n];
        printf("    '%s:", command->name);
        print_description(command->summary, "");
        puts("'");
    }
    puts(")\n"
         "if ((CURRENT == 2)) || [[ $words[2] == help ]]; then\n"
         "    _describe command names\n"
         "    return\n"
         "fi\n"
         "shift words\n"
         "((CURRENT--))\n"
         "case $words[1] in");
    for (size_t n = 0; commands[n]; n++)
        print_zsh_command(commands[n]);
    puts("esac");
}

static void print_fish_option(const struct command *command, const struct command_option *option,
                              const char *spelling)
{
    printf("complete -c warmjit -n '__warmjit_is %s' ", command->name);
    if (spelling == option->long_form)
        printf("-l %s", spelling + strlen("--"));
    else
        printf("-s %s", spelling + strlen("-"));
    if (option->value)
        printf(" -r %s", actions[option->completion].fish);
    fputs(" -d '", stdout);
    print_description(option->meaning, "\\");
    puts("'");
}

static void print_fish(void)
{
    puts("function __warmjit_is\n"
         "    set -l words (commandline -opc)\n"
         "    contains -- \"$words[2]\" $argv\n"
         "end");
    for (size_t n = 0; commands[n]; n++) {
        const struct command *command = commands[n];
        printf("complete -c warmjit -n '__warmjit_is \"\" help' -f -a %s -d '", command->name);
        print_description(command->summary, "\\");
        printf("'\ncomplete -c warmjit -n '__warmjit_is %s' %s\n", command->name,
               actions[command->operands].fish);
        for_each_spelling(command, print_fish_option);
    }
}

static int run_completion(struct arguments *arguments)
{
    static const char *const shells[] = {"bash", "zsh", "fish"};
    static void (*const printers[COUNT_OF(shells)])(void) = {print_bash, print_zsh, print_fish};
    const char *shell = "";
    if (arguments_next(arguments) == ARGUMENT_OPERAND)
        shell = optarg;
    unsigned index = span_index(span_of(shell), shells, COUNT_OF(shells));
    if (index == COUNT_OF(shells))
        return complain(EXIT_USAGE, "completion needs a SHELL: bash, zsh or fish");
    arguments_next_option(arguments);
    printers[index]();
    return EXIT_DONE;
}

const struct command command_completion = {
    .name = "completion",
    .summary = "Print a script that completes these commands in a shell",
    .synopsis = "SHELL",
    .description =
        "Prints the script for bash, zsh or fish. 'make install' installs all three. For one\n"
        "session of bash:\n\n"
        "    eval \"$(warmjit completion bash)\"\n",
    .operands = COMPLETE_SHELLS,
    .run = run_completion,
};
