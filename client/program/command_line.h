/* Parses a program's command line by the program's descriptor, and decides whether warmjit can
 * serve the command: it must compile one source, with options that the descriptor lists. */
#ifndef CLIENT_PROGRAM_COMMAND_LINE_H
#define CLIENT_PROGRAM_COMMAND_LINE_H

#include "client/program/host_wrapper.h"
#include "client/program/wrapper.h"
#include "common/error.h"
#include "protocol/arena.h"
#include "protocol/program.h"

/* Each span is followed by a NUL. */
struct program_command {
    const struct program *program;
    msgpack_zone *arena;
    /* If `wrapper.driver` is set, this process is a wrapper, and all else is about its driver. */
    struct wrapper wrapper;
    /* The options, with options files expanded. The second list lacks the options that name the
     * outputs and the depfile's target. */
    struct spans all_options;
    struct spans options;
    struct span source;
    struct span output;         /* has no data if the program is to choose the name */
    struct span side_output;    /* has no data if there is none */
    struct span depfile;        /* has no data if there is no depfile */
    struct span depfile_target; /* set whenever `depfile` is */
    struct span step; /* the value of ROLE_STEP or of `step_variable`; has no data without either */
    struct host_wrapper host_wrapper;
    unsigned traits;   /* of the options, with those that come from variables */
    bool makes_object; /* a host object, which may be linked into a library at once */
    bool makes_library;
    bool has_one_output; /* `output` is then always set, and goes by a stand-in; see outputs.h */
    /* The command is a compile, and not just a link or a query. Set even if parsing fails. */
    bool compiles;
    char process_name[16]; /* what this process was called before it began to serve the command */
};

/* Parses `words`, which are the arguments after the program's name and end with NULL. `command`
 * borrows the words. On failure, `error` says why the command cannot be served. Call
 * program_command_free() in either case. */
bool program_command_read(struct program_command *command, const struct program *program,
                          char *const *words, struct error *error);
/* Also readies the process for the real program. */
void program_command_free(struct program_command *command);

#endif
