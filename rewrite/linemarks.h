/* Reads a transcript: what GCC or Clang prints under -E -dD -dI. That is the code, with the
 * #define, #undef, #include and #pragma lines that took effect, and with marks such as
 *
 *     # 12 "physics.h" 1
 *
 * which say where the next line came from. Flag 1 enters a file, 2 returns to one, and 3 calls it a
 * system header. */
#ifndef REWRITE_LINEMARKS_H
#define REWRITE_LINEMARKS_H

#include "rewrite/lexer.h"

struct transcript {
    struct span text;
    /* Whether a header is the user's and not a toolkit's. If this is NULL, all are. */
    bool (*is_own)(const void *context, struct span path, bool system);
    const void *context;
};

struct place {
    struct span file; /* as it stands between quotes: see place_path() */
    unsigned line;
};

enum step_kind { STEP_END, STEP_TOKEN, STEP_DIRECTIVE, STEP_ENTER, STEP_LEAVE, STEP_JUMP };

struct step {
    enum step_kind kind;
    struct token token;           /* for a directive, its text is the whole of it */
    struct span keyword, subject; /* a directive's first two tokens, such as `pragma` and `once` */
    struct place place;           /* for a mark, that of the next line */
    size_t depth;                 /* of inclusion; the program itself has 0 */
    bool own;
    bool predefined; /* from the compiler or its options, and not from a file */
};

struct linemarks {
    const struct transcript *transcript;
    struct lexer lexer;
    struct place mark;
    unsigned mark_line;   /* the line of the transcript that `mark` describes */
    struct buffer owners; /* for each open header, a byte: whether it is the user's */
    struct buffer path;
};

struct linemarks linemarks_start(const struct transcript *transcript);
struct step linemarks_next(struct linemarks *reader);
/* Returns false if memory ran out along the way. */
bool linemarks_finish(struct linemarks *reader);

/* The file's name without its escapes. It lasts until `scratch` is next used. */
struct span place_path(struct place place, struct buffer *scratch);
/* Appends `path` as it must be spelled between quotes. */
void place_quote(struct buffer *out, struct span path);
/* Appends the #line that leads there. */
void place_print(struct buffer *out, struct place place);

/* Appends the code and pragmas, with #line wherever lines would lose their numbers. Unless `all` is
 * set, a toolkit's header is left as the #include that named it. */
void linemarks_print(struct buffer *out, const struct transcript *transcript, bool all);

#endif
