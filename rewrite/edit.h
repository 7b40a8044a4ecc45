/* Copies a source with changes, front to back, so that every line keeps its number.
 *
 * Each call names a place at or after the one before. New text must hold no newline. */
#ifndef REWRITE_EDIT_H
#define REWRITE_EDIT_H

#include "rewrite/lexer.h"

struct editor {
    struct buffer *out; /* borrowed; append to it after edit_copy() to insert text */
    struct span rest;   /* of the source */
};

/* Copies the source up to `place`. */
void edit_copy(struct editor *editor, const char *place);
void edit_insert_before(struct editor *editor, const struct token *token, const char *text);
/* Puts `text` in place of the tokens from `first` to `last` and the comments between them. Their
 * newlines follow it, spliced if they are in a directive. */
void edit_replace(struct editor *editor, const struct token *first, const struct token *last,
                  const char *text);
/* Copies what is left. */
void edit_finish(struct editor *editor);

#endif
