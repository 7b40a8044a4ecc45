/* Reading the text that a command line refers to: the source, an options file, or a variable. */
#ifndef CLIENT_PROGRAM_TEXT_H
#define CLIENT_PROGRAM_TEXT_H

#include "common/buffer.h"
#include "common/error.h"
#include "protocol/arena.h"
#include "protocol/program.h"

/* Appends the file `name` to `text`, which the caller frees. Fails with ERROR_HANDBACK unless the
 * file is a regular file of text, which the real program could still read afterwards. */
bool text_read_file(const char *name, struct buffer *text, struct error *error);
/* Does the same for a file that need not be text. */
bool text_read_bytes(const char *name, struct buffer *text, struct error *error);

/* Splits `text` at white space, and adds the words, copied into `arena`, to `words`. Double quotes
 * are accepted only around the value of a ROLE_PATH option, which is where CMake writes them. Fails
 * on other quotes and on backslashes, whose meaning is not documented, or if memory runs out. */
bool text_split_options(const struct program *program, struct span text, msgpack_zone *arena,
                        struct spans *words);

bool text_has_any(struct span text, const char *characters);

#endif
