/* What clients, the daemon and workers must all know about each compiler, as plain data: where it
 * is found, which variables it reads and which of its options matter to a cache. Each has a file in
 * compilers/. Running it is the business of server/worker/compilers. */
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

enum trait {
    TRAIT_DIRECTORY = 1 << 0,    /* puts the working directory, as PWD spells it, in the output */
    TRAIT_TIMES = 1 << 1,        /* puts the size and mtime of source files in the output */
    TRAIT_DROPPED = 1 << 2,      /* a PCH option of the caller's, which snapshots replace */
    TRAIT_BYPASS = 1 << 3,       /* writes or reads files of the caller's: never cached */
    TRAIT_VALUE = 1 << 4,        /* takes the next argument when there is no "=" */
    TRAIT_NO_SNAPSHOT = 1 << 5,  /* gives other bytes when the source comes in pieces */
    TRAIT_LINES = 1 << 6,        /* puts the program's whole name in the output, for a debugger */
    TRAIT_COUNTS_LINES = 1 << 7, /* gives other bytes for a line that #line hides */
    TRAIT_UNVETTED = 1 << 8,     /* may do anything, such as print the compiler's command line */
    TRAIT_RELOCATABLE = 1 << 9,  /* may make device code for a device linker */
    TRAIT_SEEDED = 1 << 10,      /* gives the seed for names that would else be random */
};

struct option_rule {
    /* Without its dashes. A final "*" stands for any ending. A name with "=" in it must match the
     * value too. */
    const char *name;
    unsigned traits;
};

#define SAMPLE_KERNEL "__global__ void k(float *x) { *x *= 2; }\n"
#define STRINGS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define NO_STRINGS ((const char *const[]){NULL})

/* Each list is a STRINGS() or NO_STRINGS. No pointer may be NULL, unless that is said, or it has to
 * do with a library and the compiler is none. */
struct compiler {
    const struct runner *runner;
    enum compiler_id id;        /* COMPILER_NAME */
    const char *name;           /* on the wire, and for --compiler */
    const char *title;          /* in messages */
    const char *const *targets; /* how the names start of the targets that choose it */
    const char *target_option;  /* the name of a target is appended to it */
    const char *sample_target;  /* `warmjit doctor` tries these two */
    const char *sample_source;
    bool compiles;
    const struct compiler *linker; /* of what it compiles, or NULL; a linker's is itself */
    bool takes_tools;              /* server/worker/tools knows it */
    bool has_toolkit_headers;      /* the standard headers that it is given lie near its library */
    bool always_reads_clock;       /* so only its texts show whether it uses __DATE__ */
    bool names_types_by_file;      /* the name of a lambda's type holds the path of its file */
    bool shuffles_expressions;     /* it lays out two or more name expressions by chance */
    bool declarations_keep_name;   /* each remembers the program's name as it was at that line */
    /* Options, each as a list of its spellings, or NULL: */
    const char *const *linkable_options[2];          /* for a unit of a link without and with LTO */
    const char *const *lto_option;                   /* for a linker */
    const char *const *output_options[OUTPUT_COUNT]; /* for each output */
    const char *const *directory_options; /* that name a directory to search for headers */
    const char *const *file_options;      /* that name a header to include */
    const char *const *missing_header;    /* not options: the log's words for one. Or NULL */
    enum setting library_setting;
    const char *const *library_names;  /* glob patterns, best first */
    const char *const *opened_names;   /* how those start of the libraries that it opens itself */
    const char *const *home_variables; /* at least one; each may name its prefix */
    const char *const *wheel_folders;  /* glob patterns below site-packages */
    const char *const *usual_homes;    /* glob patterns below the root, each ending in a slash */
    const char *driver;                /* a program in the same toolkit */
    const char *const *variables;      /* prefixes of the names of the variables that it reads */
    const char *options_variable;      /* "NAME=" of the one that adds options, or NULL */
    const struct option_rule *rules;   /* ending in {0}; the first that matches counts */
    unsigned unlisted_traits;          /* of every argument that matches no rule */
    const char *const *unvetted_variables; /* prefixes of those that count as one; or NULL */
};

#define X(NAME, name) extern const struct compiler name##_compiler;
ALL_COMPILERS(X)
#undef X
extern const struct compiler *const compilers[COMPILER_COUNT];

const struct compiler *compiler_named(struct span name);
/* For a request that names none. The first returns NULL for an unknown target. The second gives the
 * first compiler, unless the options name a target as another does. */
const struct compiler *compiler_for_target(const char *target);
const struct compiler *compiler_for_options(struct spans options);
/* `entry` is "NAME=value". */
bool compiler_reads_variable(const struct compiler *compiler, const char *entry);

/* Whether a failure is for want of a header. Some programs find theirs by such failures. */
bool compiler_missed_header(const struct compiler *compiler, const struct result *result);

/* The traits of the option at `index`. `width` is set to 2 if the next argument is its value. */
unsigned compiler_option_traits(const struct compiler *compiler, struct spans options, size_t index,
                                size_t *width);
/* The traits of all the options, those that `environment` adds among them. */
unsigned compiler_traits(const struct compiler *compiler, struct spans options,
                         struct spans environment);

#endif
