/* warmjit completion: prints a script for bash, zsh or fish, made from the table of commands. */
#include <stdio.h>

#include "client/cli/completion_facts.h"

#define KINDS "cubin ptx ltoir optixir hsaco bitcode"
#define SHELLS "bash zsh fish"

/* Prints `text` for the inside of single quotes, with a backslash before each of `special`. */
static void print_quoted(const char *text, const char *special)
{
    for (; *text; text++) {
        if (*text == '\'')
            fputs("'\\''", stdout);
        else
            printf(strchr(special, *text) ? "\\%c" : "%c", *text);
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

static void print_bash(void)
{
    static const char *const offers[OFFER_COUNT] = {
        [OFFER_NOTHING] = "nothing",   [OFFER_FILES] = "files", [OFFER_DIRECTORIES] = "directories",
        [OFFER_PROGRAMS] = "programs", [OFFER_KINDS] = "kinds", [OFFER_SHELLS] = "shells"};
    struct flag flag;
    printf("%s    commands='", bash_head);
    for (size_t n = 0; commands[n]; n++)
        printf(" %s", commands[n]->name);
    puts("'\n    case ${COMP_WORDS[1]} in");
    for (size_t n = 0; commands[n]; n++) {
        const struct command *command = commands[n];
        printf("    %s)\n        operands=%s options='", command->name,
               offers[command_operands(command)]);
        for (size_t i = 0; command_flag(command, i, &flag); i++)
            printf(" %s", flag.spelling);
        puts("'");
        for (size_t i = 0; command_flag(command, i, &flag); i++)
            if (flag.takes_value)
                printf("        [[ $previous == %s ]] && offer=%s\n", flag.spelling,
                       offers[flag.offer]);
        puts("        ;;");
    }
    fputs(bash_tail, stdout);
}

static void print_zsh_command(const struct command *command)
{
    static const char *const offers[OFFER_COUNT] = {[OFFER_NOTHING] = ":value: ",
                                                    [OFFER_FILES] = ":file:_files",
                                                    [OFFER_DIRECTORIES] = ":directory:_files -/",
                                                    [OFFER_PROGRAMS] = "::command:_normal",
                                                    [OFFER_KINDS] = (":kind:(" KINDS ")"),
                                                    [OFFER_SHELLS] = (":shell:(" SHELLS ")")};
    struct flag flag;
    enum offer operands = command_operands(command);
    printf("%s)\n", command->name);
    if (operands == OFFER_PROGRAMS)
        puts("    local -i end=$words[(i)--]\n"
             "    ((end < CURRENT)) && { shift end words; ((CURRENT -= end)); _normal; return }");
    fputs("    _arguments -S", stdout);
    for (size_t i = 0; command_flag(command, i, &flag); i++) {
        const char *joint = flag.spelling[1] == '-' ? "=" : "+";
        printf(" \\\n    '*%s%s[", flag.spelling, flag.takes_value ? joint : "");
        print_quoted(flag.meaning, "[]:\\");
        printf("]%s'", flag.takes_value ? offers[flag.offer] : "");
    }
    if (operands != OFFER_NOTHING)
        printf(" \\\n    '%s*%s'", operands == OFFER_PROGRAMS ? "(-)" : "", offers[operands]);
    puts(" ;;");
}

static void print_zsh(void)
{
    puts("#compdef warmjit\nlocal -a names=(");
    for (size_t n = 0; commands[n]; n++) {
        const struct command *command = commands[n];
        printf("    '%s:", command->name);
        print_quoted(command->summary, "");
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

static void print_fish(void)
{
    static const char *const offers[OFFER_COUNT] = {
        [OFFER_NOTHING] = "-f",
        [OFFER_FILES] = "-F",
        [OFFER_DIRECTORIES] = "-f -a '(__fish_complete_directories)'",
        [OFFER_PROGRAMS] = "-f -a '(__fish_complete_subcommand --fcs-skip=2 --record)'",
        [OFFER_KINDS] = ("-f -a '" KINDS "'"),
        [OFFER_SHELLS] = ("-f -a '" SHELLS "'")};
    struct flag flag;
    puts("function __warmjit_is\n"
         "    set -l words (commandline -opc)\n"
         "    contains -- \"$words[2]\" $argv\n"
         "end");
    for (size_t n = 0; commands[n]; n++) {
        const struct command *command = commands[n];
        const char *name = command->name;
        printf("complete -c warmjit -n '__warmjit_is \"\" help' -f -a %s -d '", name);
        print_quoted(command->summary, "\\");
        printf("'\ncomplete -c warmjit -n '__warmjit_is %s' %s\n", name,
               offers[command_operands(command)]);
        for (size_t i = 0; command_flag(command, i, &flag); i++) {
            bool is_long = flag.spelling[1] == '-';
            printf("complete -c warmjit -n '__warmjit_is %s' -%c %s", name, is_long ? 'l' : 's',
                   flag.spelling + 1 + is_long);
            if (flag.takes_value)
                printf(" -r %s", offers[flag.offer]);
            fputs(" -d '", stdout);
            print_quoted(flag.meaning, "\\");
            puts("'");
        }
    }
}

static int run_completion(struct arguments *arguments)
{
    static const char *const shells[] = {"bash", "zsh", "fish"};
    static void (*const printers[COUNT_OF(shells)])(void) = {print_bash, print_zsh, print_fish};
    const char *shell = arguments_next(arguments) == ARGUMENT_OPERAND ? optarg : "";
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
    .help = "completion SHELL\n\n"
            "Prints the script for bash, zsh or fish. 'make install' installs all three. For one\n"
            "session of bash:\n\n"
            "    eval \"$(warmjit completion bash)\"\n",
    .run = run_completion,
};
