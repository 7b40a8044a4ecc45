/* What the parts of hipify share. One walk over the tokens notes changes and gives diagnostics; a
 * second writes the result. */
#ifndef REWRITE_HIPIFY_PASS_H
#define REWRITE_HIPIFY_PASS_H

#include "rewrite/diagnostic.h"
#include "rewrite/hipify/options.h"
#include "rewrite/lexer.h"

/* No search from a token goes further than this, which keeps the time linear. */
enum { SEARCH_LIMIT = 256 };

/* All its text is static. */
struct change {
    const char *before;
    const char *instead; /* NULL keeps the token */
    struct span ending;  /* follows `instead` */
    bool tight;          /* the spaces in front of it go */
    bool is_kept;        /* this name is not to be translated */
};

/* Each is warned of at most once on a line. */
enum topic { TOPIC_NAME, TOPIC_LIBRARY, TOPIC_PTX, TOPIC_VERSION, TOPIC_LANES, TOPIC_COUNT };

struct pass {
    struct hipify_options options;
    struct tokens tokens;
    struct diagnostics *diagnostics;
    const struct token *directive; /* the `#` of the one that the walk is in, or NULL */
    const struct token *body;      /* the first token of a macro's body, or NULL */
    struct buffer changes;         /* an array of struct change */
    unsigned *change_of;           /* for each token: 0, or its index there plus 1 */
    struct change spare;           /* stands in when memory has run out */
    struct buffer scratch;
    bool watches_operators;
    unsigned warned[TOPIC_COUNT];
    unsigned char declared[1 << 12]; /* a bit for the hash of each name that the source declares */
};

/* The change to a token, which starts as none. The pointer lasts until the next call. */
struct change *pass_change(struct pass *pass, const struct token *token);
/* Whether it has been replaced already, or is to be kept. */
bool pass_is_settled(struct pass *pass, const struct token *token);
/* The spelling lasts until the next call. */
struct span pass_spelling(struct pass *pass, const struct token *token);
/* Warns that the token, whose spelling goes first, has this `fault`. */
void pass_warn(struct pass *pass, enum topic topic, const struct token *token, const char *fault);
/* `words` has a space between each two. */
bool token_among(const struct token *token, const char *words);

/* conditions.c */
void conditions_keep_hip_branches(struct pass *pass);
/* For a directive, or for one __CUDA_ARCH__ outside any. */
void conditions_visit_architecture(struct pass *pass, const struct token *first,
                                   const struct token *last);

/* names.c */
void names_note_declarations(struct pass *pass);
void names_visit(struct pass *pass, const struct token *name);
void names_visit_header(struct pass *pass, const struct token *header);

/* calls.c: for a name that has been translated. */
void calls_visit(struct pass *pass, const struct token *name);

/* operators.c */
bool operators_may_clash(const struct pass *pass);
void operators_visit(struct pass *pass, const struct token *keyword);

/* launch.c */
void launch_visit(struct pass *pass, const struct token *punctuator);
void launch_visit_bounds(struct pass *pass, const struct token *name);

/* lanes.c */
/* What a function or a macro mentions. */
struct mentions {
    bool warp_size, lane_set;
};

struct lanes {
    bool source_has_warp_calls;
    const struct token *function_end; /* of the one that the walk is in or has last left */
    struct mentions function, macro;
    const struct token *loop_end; /* of the last loop that counts to or from half of 32 */
    bool names_lanes, is_wide;    /* of the statement so far */
};

struct lanes lanes_start(const struct pass *pass);
void lanes_visit(struct pass *pass, struct lanes *lanes, const struct token *token);

#endif
