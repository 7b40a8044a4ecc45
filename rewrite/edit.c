#include "rewrite/edit.h"

/* Removes the source up to `place` from `editor->rest`, and returns the removed text. */
static struct span advance(struct editor *editor, const char *place)
{
    struct span taken = {editor->rest.data, 0};
    if (taken.data && place > taken.data)
        taken.size = (size_t)(place - taken.data);
    editor->rest = span_from(editor->rest, taken.size);
    return taken;
}

void edit_copy(struct editor *editor, const char *place)
{
    struct span taken = advance(editor, place);
    buffer_append(editor->out, taken.data, taken.size);
}

void edit_insert_before(struct editor *editor, const struct token *token, const char *text)
{
    edit_copy(editor, token->text.data);
    buffer_append(editor->out, text, strlen(text));
}

void edit_replace(struct editor *editor, const struct token *first, const struct token *last,
                  const char *text)
{
    edit_insert_before(editor, first, text);
    struct span dropped = advance(editor, last->text.data + last->text.size);
    for (size_t i = 0; i < dropped.size; i++) {
        if (dropped.data[i] != '\n')
            continue;
        if (first->in_directive)
            buffer_append(editor->out, "\\", 1);
        if (i > 0 && dropped.data[i - 1] == '\r')
            buffer_append(editor->out, "\r", 1);
        buffer_append(editor->out, "\n", 1);
    }
}

void edit_finish(struct editor *editor)
{
    buffer_append(editor->out, editor->rest.data, editor->rest.size);
    editor->rest = span_from(editor->rest, editor->rest.size);
}
