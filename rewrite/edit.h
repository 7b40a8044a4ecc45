/* An editor copies a source from front to back, making changes on the way, so that every line keeps
 * its number.
 *
 * Each call must name a place at or after the place of the previous call. New text must not contain
 * a newline. */
#ifndef REWRITE_EDIT_H
#define REWRITE_EDIT_H

#include "rewrite/lexer.h"

struct editor {
    struct buffer *out; /* borrowed; to insert text, append here after edit_copy() */
    struct span rest;   /* the part of the source that has not been copied yet */
};

/* Copies the source up to `place`. */
void edit_copy(struct editor *editor, const char *place);
void edit_insert_before(struct editor *editor, const struct token *token, const char *text);
/* Replaces the tokens from `first` to `last`, and the comments between them, with `text`. The
 * newlines of the replaced text are written after `text`, each behind a backslash if the tokens are
 * in a directive. */
void edit_replace(struct editor *editor, const struct token *first, const struct token *last,
                  const char *text);
/* Copies the rest of the source. */
void edit_finish(struct editor *editor);

#endif
