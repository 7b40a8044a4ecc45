/* Reading one of nvcc's command lines. warmjit serves the compile of one source to a cubin, PTX, a
 * fatbin or an object, with options that it knows. */
#ifndef CLIENT_PROGRAM_COMMAND_LINE_H
#define CLIENT_PROGRAM_COMMAND_LINE_H

#include "common/buffer.h"
#include "common/error.h"
#include "protocol/arena.h"

/* Each span ends with a NUL. */
struct nvcc_command {
    msgpack_zone *arena;
    struct spans options; /* all but the next four, with the contents of any options file */
    struct span source;
    struct span output;         /* no span if nvcc is to choose */
    struct span depfile;        /* no span if there is none */
    struct span depfile_target; /* with a depfile */
    bool makes_object;
    bool compiles; /* it is no mere link or question. This is set even if it cannot be served */
};

/* `words` follow the program's name, and must last. The error says why it cannot be served. Free it
 * either way. */
bool nvcc_command_read(struct nvcc_command *command, char *const *words, struct error *error);
void nvcc_command_free(struct nvcc_command *command);

/* Reads a file that the real nvcc may yet have to read too. */
bool nvcc_read_text(const char *name, struct buffer *text, struct error *error);

#endif
