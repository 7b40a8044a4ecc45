/* All that warmjit knows about text encodings: which bytes are valid UTF-8, which byte-order
 * mark a file starts with, and what counts as a blank or the end of a line. Nothing here allocates
 * memory or depends on the locale. */
#ifndef COMMON_TEXT_H
#define COMMON_TEXT_H

#include "common/span.h"

enum { UTF8_MARK_SIZE = 3 };

enum byte_order_mark { MARK_NONE, MARK_UTF8, MARK_UTF16 };

/* Returns the size in bytes of the UTF-8 character at the front of `text`. Returns 0 if `text` is
 * empty, or starts with bytes that RFC 3629 forbids, such as an overlong form or a surrogate. */
size_t text_character_size(struct span text);
bool text_is_utf8(struct span text);

/* Returns the byte-order mark that `text` starts with. */
enum byte_order_mark text_find_mark(struct span text);
/* Returns `text` without a leading UTF-8 byte-order mark. */
struct span text_skip_utf8_mark(struct span text);
/* Whether a compiler might find a byte-order mark at the start of `text`. Clang knows more marks
 * than text_find_mark() does, so any first byte outside ASCII counts. */
bool text_may_have_mark(struct span text);

/* Returns `text` without the blanks and line ends at either end. */
struct span text_trim(struct span text);
/* Returns the first line of `rest`, trimmed, and advances `rest`. LF and CR each end a line. */
struct span text_cut_line(struct span *rest);
bool text_has_control_character(struct span text);
/* Compares `text` with `lower_case`, ignoring the case of ASCII letters in `text`. */
bool text_is_any_case(struct span text, const char *lower_case);

#endif
