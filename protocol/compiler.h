/* What clients, the daemon and workers must all know about each compiler, as plain data: where the
 * compiler is found, which variables it reads, and which of its options matter to a cache. Each
 * compiler is described by a file in compilers/. A compiler that is a program also has a descriptor
 * (program.h). The code that runs compilers is in server/worker/compilers. */
#ifndef PROTOCOL_COMPILER_H
#define PROTOCOL_COMPILER_H

#include "common/settings.h"
#include "protocol/result.h"
#include "protocol/runner.h"

enum compiler_id {
#define X(NAME, name) COMPILER_##NAME,
    ALL_COMPILERS(X)
#undef X
        COMPILER_COUNT
};

/* What an option does that matters to a cache. Each comment describes an option with the trait. */
enum trait {
    TRAIT_DIRECTORY = 1 << 0,    /* puts the working directory, spelled as in PWD, in the output */
    TRAIT_TIMES = 1 << 1,        /* puts the size and mtime of source files in the output */
    TRAIT_DROPPED = 1 << 2,      /* is a PCH option, dropped because snapshots replace PCH */
    TRAIT_BYPASS = 1 << 3,       /* writes or reads files of the caller's: never cached */
    TRAIT_VALUE = 1 << 4,        /* takes the next argument when there is no "=" */
    TRAIT_NO_SNAPSHOT = 1 << 5,  /* changes the output if the source is fed in pieces */
    TRAIT_LINES = 1 << 6,        /* puts the program's whole name in the output, for a debugger */
    TRAIT_COUNTS_LINES = 1 << 7, /* makes even lines that #line hides affect the output */
    TRAIT_UNVETTED = 1 << 8,     /* may do anything, such as print the compiler's command line */
    TRAIT_RELOCATABLE = 1 << 9,  /* may make device code for a device linker */
    TRAIT_SEEDED = 1 << 10,      /* gives the seed for names that would else be random */
    TRAIT_ONE_PROCESS = 1 << 11, /* makes or uses a file that is valid only in a single process */
};

/* Gives the traits of the options that match `name`. */
struct option_rule {
    /* Without dashes. A final "*" matches any ending. A name that contains "=" must match the
     * option's value too. */
    const char *name;
    unsigned traits;
};

#define SAMPLE_KERNEL "__global__ void k(float *x) { *x *= 2; }\n"
/* The variables that the loader and libc read in a program, unseen by the tracer. */
#define LIBC_VARIABLES                               \
    "LD_LIBRARY_PATH=", "LANG=", "LANGUAGE=", "LC_", \
        "LOCPATH=", "NLSPATH=", "GCONV_PATH=", "OUTPUT_CHARSET="
#define STRINGS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define NO_STRINGS ((const char *const[]){NULL})

/* Each list is a STRINGS() or NO_STRINGS. A pointer may be NULL only if its comment says so, or if
 * the pointer concerns a library and the compiler is not a library. */
struct compiler {
    const struct runner *runner;
    enum compiler_id id;        /* COMPILER_NAME */
    const char *name;           /* on the wire, and for --compiler */
    const char *title;          /* in messages */
    const char *const *targets; /* prefixes of the target names that select this compiler */
    const char *target_option;  /* the option to which a target's name is appended */
    const char *sample_target;  /* `warmjit doctor` compiles the sample source for this target */
    const char *sample_source;
    bool compiles;                 /* false for a linker that cannot also compile */
    const struct compiler *linker; /* for this compiler's output, or NULL; a linker names itself */
    bool has_binary_source;        /* the source may hold NUL bytes */
    bool takes_tools;              /* server/worker/tools supports this compiler */
    bool has_toolkit_headers;      /* the standard headers for the compiler lie near the library */
    bool always_reads_clock;       /* so only the source texts show whether __DATE__ is used */
    bool hashes_source_path;       /* private symbols are named after a hash of the source's path */
    bool names_types_by_file;      /* the name of a lambda's type holds the source file's path */
    bool shuffles_expressions;     /* two or more name expressions are laid out in random order */
    bool hashes_options;           /* private symbols are named after a hash of all the options */
    bool declarations_keep_name;   /* a declaration remembers the program name at its own line */

    /* Options, each given as a list of its spellings, or NULL. */
    const char *const *linkable_options[2];          /* for a unit of a link without and with LTO */
    const char *const *lto_option;                   /* turns LTO on in a linker */
    const char *const *output_options[OUTPUT_COUNT]; /* asks for each kind of output */
    const char *const *directory_options;            /* names a directory to search for headers */
    const char *const *file_options;                 /* names a header to include */

    const char *const *missing_header; /* what the log says when a header is missing, or NULL */

    /* Where to find the compiler. */
    enum setting library_setting;      /* WARMJIT_NAME, which gives the path outright */
    const char *const *library_names;  /* glob patterns, best first */
    const char *const *opened_names;   /* prefixes of the libraries that the compiler dlopen()s */
    const char *const *home_variables; /* variables that may name the toolkit; NULL if none */
    const char *const *wheel_folders;  /* glob patterns below site-packages */
    const char *const *usual_homes;    /* glob patterns below the root, each ending in a slash */
    const char *driver;                /* a program in the same toolkit */

    /* What affects the output. */
    const char *const *variables;    /* prefixes of the variables that the compiler reads */
    const char *options_variable;    /* "NAME=" of the variable that adds options, or NULL */
    const struct option_rule *rules; /* ends with {0}; the first rule that matches counts */
    /* Rules for any word of a command line, such as a value in an option's list. May be NULL. */
    const struct option_rule *value_rules;
    unsigned constant_traits; /* the traits of every request, whatever the options are */
    unsigned unlisted_traits; /* the traits of an argument that matches no rule */
    /* Prefixes of the variables that count as an argument that matches no rule; or NULL. */
    const char *const *unvetted_variables;
};

#define X(NAME, name) extern const struct compiler name##_compiler;
ALL_COMPILERS(X)
#undef X
extern const struct compiler *const compilers[COMPILER_COUNT];

/* Returns the compiler with this name on the wire, or NULL. */
const struct compiler *compiler_named(struct span name);
/* Chooses the compiler for a request that names only a target. Returns NULL for an unknown target.
 */
const struct compiler *compiler_for_target(const char *target);
/* Chooses the compiler for a request that names neither a compiler nor a target: the first
 * compiler, unless an option is another compiler's way of naming a target. */
const struct compiler *compiler_for_options(struct spans options);
/* Whether the compiler reads the variable in `entry`, which is "NAME=value". */
bool compiler_reads_variable(const struct compiler *compiler, const char *entry);

/* Whether `result` is a failure caused by a missing header. Some programs provoke such failures to
 * discover which headers a source needs. */
bool compiler_missed_header(const struct compiler *compiler, const struct result *result);

/* Returns the traits of the option at `index`. Sets `width` to 2 if the next argument is the
 * option's value, and otherwise to 1. */
unsigned compiler_option_traits(const struct compiler *compiler, struct spans options, size_t index,
                                size_t *width);
/* Returns the traits of all `options`, and of the options that variables in `environment` add. */
unsigned compiler_traits(const struct compiler *compiler, struct spans options,
                         struct spans environment);

#endif
