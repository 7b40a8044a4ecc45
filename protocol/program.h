/* A descriptor says, as data, how to serve a compiler that is a program, such as nvcc. The code
 * that reads descriptors is the same for every program:
 *
 *     client/program/serve.c              recognises the program's process, before main()
 *     client/cli/program.c                `warmjit /PATH/PROGRAM`
 *     client/program/                     parses the command line, builds the request, and writes
 *                                         the outputs
 *     server/worker/compilers/program.c   runs the program under the tracer
 *
 * A new program needs a row in common/compiler_list.h, and a file in protocol/compilers/ that
 * defines its `struct compiler` and its `struct program`.
 *
 * A `struct compiler` does not point to its descriptor. The C library never serves a program, and
 * the linker can therefore leave the option tables out of libwarmjit. */
#ifndef PROTOCOL_PROGRAM_H
#define PROTOCOL_PROGRAM_H

#include <limits.h>

#include "protocol/compiler.h"
#include "protocol/depfile.h"

/* What a word of a command line means to a cache. */
enum option_role {
    ROLE_UNKNOWN,   /* may do anything, so the real program runs. Every unlisted option has this */
    ROLE_QUERY,     /* asks a question, so nothing is compiled and nothing is counted */
    ROLE_INPUT,     /* a word that is no option: the source */
    ROLE_PLAIN,     /* changes the output, and nothing else */
    ROLE_TARGET,    /* names a GPU. The value "native" depends on the machine, and is not served */
    ROLE_LANGUAGE,  /* names the source's language, whatever the source's extension */
    ROLE_PATH,      /* names a directory to search, or a file to include */
    ROLE_STEP,      /* names a program for the compiler to start, such as the host compiler */
    ROLE_FORWARDED, /* holds options for a step, which is a program that the compiler starts */
    ROLE_FORWARDS_UNKNOWN, /* makes the compiler pass unknown options on to a step */
    ROLE_MODE,             /* chooses the kind of output */
    ROLE_OBJECT_MODE,      /* chooses a host object as the output */
    ROLE_LIBRARY_MODE,   /* links the source into a shared library, unless there is another mode */
    ROLE_LINKER,         /* is for the linker, and so has no effect in any other mode */
    ROLE_OUTPUT,         /* names the output */
    ROLE_SIDE_OUTPUT,    /* names a second file to write, such as a report */
    ROLE_WANTS_DEPFILE,  /* asks for a depfile as well as the output */
    ROLE_DEPFILE,        /* names the depfile */
    ROLE_DEPFILE_TARGET, /* names the target of the depfile's rule */
    ROLE_OPTIONS_FILE,   /* names a file that holds more options */
};

/* How a program's options are spelled, and how a table lists them. */
enum option_grammar {
    /* A value follows "=", or is the next word. A table has the names without dashes. A name
     * matches after one dash or two; the program itself reports the wrong number of dashes. */
    GRAMMAR_NVIDIA,
    /* A table has each whole option without its first dash, and the first match counts. A final "*"
     * matches any ending, which is the value. Where an option takes a value and has no such ending,
     * the value is the next word. "fNAME" also matches -fno-NAME. */
    GRAMMAR_GCC,
};

/* Options that have the same role. A table of groups ends with a row that has no names. */
struct option_group {
    enum option_role role;
    bool takes_value;
    const char *names; /* separated by spaces */
    /* Only in the last row, and optional: another table, with which this table continues. */
    const struct option_group *rest;
};

/* Rows of a table of groups. The names are an array and not a string literal, because the linker
 * keeps or drops all the string literals of a file together. */
/* clang-format off */
#define FLAG_OPTIONS(role, names) {role, false, (const char[sizeof(names)]){names}, NULL}
#define VALUE_OPTIONS(role, names) {role, true, (const char[sizeof(names)]){names}, NULL}
/* clang-format on */

/* An option whose value may follow its name directly, as in -O3. */
struct joined_option {
    const char *name;         /* without its dash; the name must also be in a group */
    const char *value_starts; /* the characters with which such a value starts, or NULL for any */
};

/* The members of struct program for a sample source. `text` is a string literal. */
#define SAMPLE_SOURCE(name, text) .sample_name = (name), .sample_source = {(text), sizeof(text) - 1}

/* Each list of strings is a STRINGS(). A member that is marked optional may be left out. */
struct program { // NOLINT(clang-analyzer-optin.performance.Padding): the members go by topic
    const struct compiler *compiler;
    const char *skip_name; /* optional: the name in WARMJIT_SKIP, if not the compiler's own name */
    const char
        *command_name; /* optional: the command that users type, if not the compiler's name */
    /* Optional: how the names of wrappers start, for which `warmjit /PATH/PROGRAM` loads the shim.
     */
    const char *const *wrapper_names;
    const struct program *wrapper; /* optional: the descriptor of what `command_name` starts */
    /* Optional: returns another descriptor for the command `words`, which ends with NULL; or NULL.
     */
    const struct program *(*other_descriptor)(char *const *words);
    /* A configure script takes any message for a failed test, so warmjit prints no warnings. */
    bool is_quiet;
    bool styles_messages; /* on a terminal, the program colours and wraps its messages */
    /* Optional: says whether a command is part of another served compiler's work, though that
     * compiler is no program. Such a command is neither served nor counted. */
    bool (*is_step_of_another)(struct span source, struct span output);

    /* ---- Only for a wrapper, whose process serves its driver's command; see program_rehearsal.h.
     * A wrapper's words start with its own path, and it needs none of the later members. ---- */
    const struct program *driver;
    /* Says whether `command` is likely to come to a compile that is served. */
    bool (*is_worth_rehearsing)(struct spans command);

    /* ---- The command line. ---- */
    enum option_grammar grammar;
    const struct option_group *options;
    const struct joined_option *joined_options; /* optional; ends with a zeroed row */
    bool expands_at_files;                      /* any word @FILE stands for the words in FILE */
    /* Optional: of the program's own language, such as ".cu". A link of such a source counts as a
     * compile that was not served. */
    const char *source_extension;
    /* Optional: the options of ROLE_MODE and ROLE_OBJECT_MODE, as a message lists them. If this is
     * set, a command needs such an option. Otherwise every command is a compile. */
    const char *modes;
    bool combines_modes; /* a command may have more than one such option */
    /* Optional: the values of ROLE_LANGUAGE that are served. If this is set, such an option applies
     * only to a source that comes later. */
    const char *const *languages;
    /* Optional: the extensions of the sources that are served for an object or a library. */
    const char *const *object_source_extensions;
    /* Optional: the environment variables from which the program reads more options. */
    const char *const *options_variables;
    /* Optional: no command is served while any of these variables is set. */
    const char *const *unserved_variables;
    /* Optional: the extension of files in which the program finds more options by itself. */
    const char *configuration_extension;

    /* ---- The program's steps. All are optional. ---- */
    /* Guesses at what the steps search for; see client/program/search_path.h. A wrong guess costs
     * time, but changes no answer. `step` is the value of ROLE_STEP or `step_variable`, if any. */
    const char *const *(*usual_programs)(struct span step);
    const char *const *usual_libraries;
    const char *step_variable;
    /* The program starts its steps through a shell, so text that a shell expands is not served. */
    bool uses_shell;
    /* Says whether options for a step, such as the value of ROLE_FORWARDED, are served. */
    bool (*is_safe_for_step)(struct span options);
    /* The options of ROLE_FORWARDED, with their dashes, that are for the step of ROLE_STEP. If this
     * is set, that step may be a wrapper; see client/program/host_wrapper.h. */
    const char *const *step_forwarders;
    /* Says whether ROLE_FORWARDS_UNKNOWN sends `word` to a step, and warmjit may let it. */
    bool (*is_step_option)(struct span word);

    /* ---- The outputs. A path or a name is appended to each of these options. ---- */
    /* The files that a compile may write if no option names the output. A leading "*" stands for
     * the source's name without its directory and extension. */
    const char *const *output_names;
    /* If the first of these is set, the worker sends the outputs of a compile to a directory of its
     * own. Otherwise there is a single output name, and the client names the outputs by stand-ins
     * (client/program/outputs.h), as it does for any link. */
    const char *output_directory_option;
    const char *output_file_option;
    const char *side_output_option; /* needed only with ROLE_SIDE_OUTPUT */
    /* Needed only with ROLE_WANTS_DEPFILE. */
    const char *depfile_option;
    const char *depfile_target_option;
    enum depfile_layout depfile_layout;
    /* The program writes an object under another name and then renames the file, and removes an
     * earlier output if the compile fails. */
    bool replaces_output;
    /* Which step writes the output depends on the options and the release, and each step treats a
     * link in its own way. So a command whose output is a link is not served. */
    bool output_writer_varies;
    /* Optional: a result that contains any of these texts differs from run to run, and is not
     * served. */
    const char *const *unrepeatable_texts;
    /* Optional: says whether the result may depend on the name `output`, which the request must
     * then have. `traits` are those of the options. */
    bool (*may_use_output_name)(struct spans options, unsigned traits, struct span source,
                                struct span output);

    /* ---- Paths. All are optional. ---- */
    /* The program's worker hooks can tell which paths a result depends on. A result is then shared
     * between spellings of those paths (server/manifest/spellings.h), and a source in a scratch
     * directory is compiled under a fixed name (client/program/scratch.h). */
    bool tracks_paths;
    /* The program looks for no file beside the source, and ignores the source's extension. So any
     * source can be compiled under a fixed name. */
    bool has_self_contained_source;
    /* The output has the size and mtime of each file that the source names, under any options. */
    bool records_file_times;

    /* ---- What `warmjit doctor` compiles. No output is written. ---- */
    const char *const *sample_options;
    const char *sample_name;
    struct span sample_source;
};

#define X(NAME, name) extern const struct program name##_program;
PROGRAM_COMPILERS(X)
#undef X
extern const struct program hipcc_wrapper;

/* Every descriptor, and then NULL. */
extern const struct program *const program_descriptors[];

/* Returns the program whose executable has this file name (common/program_names.h), or NULL. */
const struct program *program_with_file_name(struct span file_name);
/* Whether `file_name` starts with any of the program's `wrapper_names`. */
bool program_has_wrapper(const struct program *program, struct span file_name);
/* Returns the program that a command's first word seems to start, or NULL. The word may be a path,
 * and may have a suffix, as in /usr/bin/nvcc-12. */
const struct program *program_for_command(const char *word);

/* Returns the command that users type for `program`. */
const char *program_command_name(const struct program *program);

/* Returns the descriptor for the command `words` of `program`'s executable. `words` are the
 * arguments after the program's name, and end with NULL. */
const struct program *program_for_words(const struct program *program, char *const *words);

/* Sets `name` to the file name that `pattern`, one of a descriptor's `output_names`, gives for
 * `source`. Fails if the name is too long. */
bool program_output_name(char name[PATH_MAX], const char *pattern, struct span source);

/* One option of a command line, or one input. */
struct program_option {
    enum option_role role;
    struct span value; /* has no data if the option takes no value */
    size_t width;      /* the number of words: 2 if the value is the next word, and otherwise 1 */
};

/* Parses the option that starts at words.items[index]. */
struct program_option program_option_at(const struct program *program, struct spans words,
                                        size_t index);

#endif
