/* The state that the parts of hipify share. hipify.c walks over the tokens twice. The first walk
 * calls the visit functions below, which record changes and give diagnostics. The second walk
 * writes the source with the changes applied. */
#ifndef REWRITE_HIPIFY_PASS_H
#define REWRITE_HIPIFY_PASS_H

#include "common/array.h"
#include "rewrite/diagnostic.h"
#include "rewrite/hipify/options.h"
#include "rewrite/lexer.h"

/* No search goes further than this many tokens, which keeps the time linear in the source's
 * size. */
enum { SEARCH_LIMIT = 256 };

/* The change to a token. All the strings are static. */
struct change {
    const char *before;  /* inserted in front of the token, or NULL */
    const char *instead; /* replaces the token; NULL keeps the token */
    struct span ending;  /* follows `instead` */
    bool tight;          /* the spaces in front of the token are dropped */
    bool is_kept;        /* this name is not to be translated */
};

/* The topics of warnings. A line gets at most a single warning on each topic. */
enum topic { TOPIC_NAME, TOPIC_LIBRARY, TOPIC_PTX, TOPIC_VERSION, TOPIC_LANES, TOPIC_COUNT };

struct pass {
    struct hipify_options options;
    struct tokens tokens;
    struct diagnostics *diagnostics;
    const struct token *directive; /* the `#` of the directive that the walk is in, or NULL */
    const struct token *body;      /* in a #define, the first token of the body; or NULL */
    ARRAY(struct change) changes;
    unsigned *change_of; /* for each token: 0, or 1 + the index in `changes` */
    struct change spare; /* stands in when memory has run out */
    struct buffer scratch;
    bool watches_operators;          /* the result of operators_may_clash() */
    unsigned warned[TOPIC_COUNT];    /* the line of the last warning on each topic */
    unsigned char declared[1 << 12]; /* a bit for the hash of each name that the source declares */
};

/* Returns the change to `token`, for the caller to fill in; at first the change is empty. The
 * pointer is valid until the next call. */
struct change *pass_change(struct pass *pass, const struct token *token);
/* Whether `token` has already been replaced, or has been marked to be kept. */
bool pass_is_settled(struct pass *pass, const struct token *token);
/* Returns the text of `token` without line splices, which is valid until the next call. */
struct span pass_spelling(struct pass *pass, const struct token *token);
/* Gives a warning that consists of the spelling of `token` and then `fault`. */
void pass_warn(struct pass *pass, enum topic topic, const struct token *token, const char *fault);
/* Whether `token` is among `words`, a list with single spaces between the words. */
bool token_among(const struct token *token, const char *words);

/* assembly.c: warns if the `asm` statement at `keyword` holds PTX. */
void assembly_visit(struct pass *pass, const struct token *keyword);

/* integer_types.c: makes a typedef of `name`, such as int64_t, agree with hiprtc's typedef. */
void integer_types_visit(struct pass *pass, const struct token *name);

/* conditions.c: protects the tests for CUDA in conditionals that also have a branch for HIP. */
void conditions_keep_hip_branches(struct pass *pass);
/* Translates __CUDA_ARCH__, or warns, in the tokens from `first` to `last`. The tokens are a whole
 * directive, or a single __CUDA_ARCH__ outside any directive. */
void conditions_visit_architecture(struct pass *pass, const struct token *first,
                                   const struct token *last);

/* names.c: translates a name, or the header of an #include, by the tables. */
void names_visit(struct pass *pass, const struct token *name);
void names_visit_header(struct pass *pass, const struct token *header);

/* untranslated.c: a quick test, on the first two letters, that rules out most names. */
bool name_may_be_nvidias(struct span name);
/* Records the names that the source declares, which draw no warning. Call this before the walk. */
void untranslated_note_declarations(struct pass *pass);
/* Warns if `name`, which no table translates, looks like NVIDIA's. `has_cuda_stem` says that the
 * name starts with a distinctive stem from the table. */
void untranslated_visit(struct pass *pass, const struct token *name, bool has_cuda_stem);
/* Warns if `header`, whose file name is `name`, belongs to a library of NVIDIA's. */
void untranslated_visit_header(struct pass *pass, const struct token *header, struct span name,
                               bool in_angle_brackets);

/* calls.c: adapts the arguments, if the translated `name` is called. */
void calls_visit(struct pass *pass, const struct token *name);

/* operators.c: whether the source is for hipcc, and uses vector or complex types. */
bool operators_may_clash(const struct pass *pass);
/* Warns if the overload at the `operator` keyword may clash with an operator of HIP's. */
void operators_visit(struct pass *pass, const struct token *keyword);

/* launch.c: rewrites the kernel launch, if `punctuator` is the `<<<` of a launch. */
void launch_visit(struct pass *pass, const struct token *punctuator);
/* Drops all but the first argument of the __launch_bounds__ at `name`. */
void launch_visit_bounds(struct pass *pass, const struct token *name);

/* lanes.c: whether a function or a macro mentions warpSize, and whether it calls a function that
 * returns a set of lanes, such as __ballot(). */
struct mentions {
    bool warp_size, lane_set;
};

/* What lanes.c remembers during the walk. */
struct lanes {
    bool source_has_warp_calls;
    const struct token *function_end; /* the `}` of the current or the most recent function */
    struct mentions function, macro;
    const struct token *loop_end; /* the end of the last loop that counts to or from 16 or 32 */
    bool names_lanes; /* the statement so far sets or calls a name such as lane or warp_id */
    bool is_wide;     /* the statement so far has a 64-bit type or function */
};

struct lanes lanes_start(const struct pass *pass);
/* Must be called for every token, in order. */
void lanes_visit(struct pass *pass, struct lanes *lanes, const struct token *token);

#endif
