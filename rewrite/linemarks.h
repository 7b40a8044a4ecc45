/* Reads a transcript, which is the output of GCC's or Clang's preprocessor under -E -dD -dI. A
 * transcript has the preprocessed code, the #define, #undef, #include and #pragma lines that took
 * effect, and line marks such as
 *
 *     # 12 "physics.h" 1
 *
 * A line mark says where the next line came from. Flag 1 enters a file, flag 2 returns to a file,
 * and flag 3 says that the file is a system header. */
#ifndef REWRITE_LINEMARKS_H
#define REWRITE_LINEMARKS_H

#include "rewrite/lexer.h"

struct transcript {
    struct span text;
    /* Whether a header is the user's own, as opposed to a toolkit's. If NULL, every header is. */
    bool (*is_own)(const void *context, struct span path, bool system);
    const void *context;
};

struct place {
    struct span file; /* still escaped, as between the mark's quotes: see place_path() */
    unsigned line;
};

/* A step is an item of a transcript: a token, a directive, or a line mark that enters a file,
 * leaves a file, or jumps to another line. */
enum step_kind { STEP_END, STEP_TOKEN, STEP_DIRECTIVE, STEP_ENTER, STEP_LEAVE, STEP_JUMP };

struct step {
    enum step_kind kind;
    struct token token;           /* for a directive, the text is the whole directive */
    struct span keyword, subject; /* a directive's first two tokens, such as `pragma` and `once` */
    struct place place;           /* for a line mark, the place of the next line */
    size_t depth;                 /* of nested includes; 0 in the program's own source */
    bool own;                     /* from the user's own file */
    bool predefined;              /* from the compiler or an option, and not from a file */
};

struct linemarks {
    const struct transcript *transcript;
    struct lexer lexer;
    struct place mark;
    unsigned mark_line;   /* the line of the transcript that `mark` describes */
    struct buffer owners; /* a byte for each open header: whether the header is the user's */
    struct buffer path;
};

struct linemarks linemarks_start(const struct transcript *transcript);
/* Returns the next step, or STEP_END at the end of the transcript. */
struct step linemarks_next(struct linemarks *reader);
/* Frees what `reader` holds. Returns false if memory ran out at any point. */
bool linemarks_finish(struct linemarks *reader);

/* Returns the file name of `place` without escapes. The result is valid until `scratch` is next
 * used. */
struct span place_path(struct place place, struct buffer *scratch);
/* Appends `path`, escaped for use between quotes. */
void place_quote(struct buffer *out, struct span path);
/* Appends a #line directive that puts the next line at `place`. */
void place_print(struct buffer *out, struct place place);

/* Appends the transcript's code and pragmas, with a #line wherever lines would lose their numbers.
 * Unless `all` is set, a toolkit's header is replaced by the #include that named the header. */
void linemarks_print(struct buffer *out, const struct transcript *transcript, bool all);

#endif
