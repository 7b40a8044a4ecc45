/* A descriptor says, as data, how to serve a compiler that is a program, such as nvcc. The code
 * that reads descriptors is the same for every program:
 *
 *     client/shim/program.c               recognises the program's process, before main()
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
    ROLE_OUTPUT,           /* names the output */
    ROLE_SIDE_OUTPUT,      /* names a second file to write, such as a report */
    ROLE_WANTS_DEPFILE,    /* asks for a depfile as well as the output */
    ROLE_DEPFILE,          /* names the depfile */
    ROLE_DEPFILE_TARGET,   /* names the target of the depfile's rule */
    ROLE_OPTIONS_FILE,     /* names a file that holds more options */
};

/* Options that have the same role. A value follows "=", or is the next word. */
struct option_group {
    enum option_role role;
    bool takes_value;
    /* Separated by spaces, and without dashes. A name matches after one dash or two; the program
     * itself reports the wrong number of dashes. */
    const char *names;
};

/* Rows of a table of groups. The names are an array and not a string literal, because the linker
 * keeps or drops all the string literals of a file together. */
#define FLAG_OPTIONS(role, names)                \
    {                                            \
        role, false, (const char[sizeof(names)]) \
        {                                        \
            names                                \
        }                                        \
    }
#define VALUE_OPTIONS(role, names)              \
    {                                           \
        role, true, (const char[sizeof(names)]) \
        {                                       \
            names                               \
        }                                       \
    }

/* An option whose value may follow its name directly, as in -O3. */
struct joined_option {
    const char *name;         /* without its dash; the name must also be in a group */
    const char *value_starts; /* the characters with which such a value starts, or NULL for any */
};

/* Each list of strings is a STRINGS(). A member that is marked optional may be left out. */
struct program {
    const struct compiler *compiler;
    /* Optional: says whether a command is part of another served compiler's work, though that
     * compiler is no program. Such a command is neither served nor counted. */
    bool (*is_step_of_another)(struct span source, struct span output);

    /* ---- The command line. ---- */
    const struct option_group *options;         /* ends with a zeroed row */
    const struct joined_option *joined_options; /* optional; ends with a zeroed row */
    bool expands_at_files;                      /* any word @FILE stands for the words in FILE */
    const char *source_extension;               /* of the program's own language, such as ".cu" */
    /* Optional: the options of ROLE_MODE and ROLE_OBJECT_MODE, as a message lists them. If this is
     * set, a command needs exactly one such option. Otherwise every command is a compile. */
    const char *modes;
    /* Optional: the extensions of the sources that are served under ROLE_OBJECT_MODE. */
    const char *const *object_source_extensions;
    /* Optional: the environment variables from which the program reads more options. */
    const char *const *options_variables;

    /* ---- The program's steps. All are optional. ---- */
    /* Guesses at what the steps search for; see client/program/search_path.h. A wrong guess costs
     * time, but changes no answer. `step` is the value of ROLE_STEP or `step_variable`, if any. */
    const char *const *(*usual_programs)(struct span step);
    const char *const *usual_libraries;
    const char *step_variable;
    /* The program starts its steps through a shell, so text that a shell expands is not served. */
    bool uses_shell;
    /* An option for a step is not served if the option contains any of these texts. */
    const char *const *unsafe_step_texts;
    /* Says whether ROLE_FORWARDS_UNKNOWN sends `word` to a step, and warmjit may let it. */
    bool (*is_step_option)(struct span word);

    /* ---- The outputs. A path or a name is appended to each of these options. ---- */
    /* The files that a compile may write if no option names the output. A leading "*" stands for
     * the source's name without its directory and extension. */
    const char *const *output_names;
    /* Exactly one of these two is set. With the first, the worker sends the outputs to a directory
     * of its own. With the second there is a single output name, and the client names the outputs
     * by stand-ins; see client/program/outputs.h. */
    const char *output_directory_option;
    const char *output_file_option;
    const char *side_output_option; /* needed only with ROLE_SIDE_OUTPUT */
    /* Needed only with ROLE_WANTS_DEPFILE. */
    const char *depfile_option;
    const char *depfile_target_option;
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

    /* Optional: what `warmjit doctor` passes with the compiler's sample source. */
    const char *const *sample_options;
};

#define X(NAME, name) extern const struct program name##_program;
PROGRAM_COMPILERS(X)
#undef X

/* Every descriptor, and then NULL. */
extern const struct program *const program_descriptors[];

/* Returns the program whose executable has this file name (common/program_names.h), or NULL. */
const struct program *program_with_file_name(struct span file_name);
/* Returns the program that a command's first word seems to start, or NULL. The word may be a path,
 * and may have a suffix, as in /usr/bin/nvcc-12. */
const struct program *program_for_command(const char *word);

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
