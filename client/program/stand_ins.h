/* A result may call the source's directory SCRATCH_DIRECTORY, and the source's file name
 * SCRATCH_STEM with the extension. Either the compiler saw those stand-ins (scratch.h), or the
 * worker put them in afterwards (server/manifest/spellings.h). This module goes back to the
 * caller's names. */
#ifndef CLIENT_PROGRAM_STAND_INS_H
#define CLIENT_PROGRAM_STAND_INS_H

#include <limits.h>

#include "client/program/command_line.h"
#include "common/buffer.h"

#define SELF_CONTAINED_SOURCE SCRATCH_DIRECTORY SCRATCH_STEM ".input"

struct stand_ins {
    bool are_used;            /* if false, the result has the caller's names already */
    char directory[PATH_MAX]; /* the caller's, with a final slash; or empty */
    struct span stem;         /* the caller's */
    /* If present, the result calls the source SELF_CONTAINED_SOURCE, and this is the caller's name
     * for the source. `directory` and `stem` are then unused. */
    struct span whole_name;
    bool has_real_outputs; /* the program has seen the caller's names for the outputs */
};

/* Whether the compiler writes `name`, all or part of the source's name, as it is in messages and in
 * the command's depfile. Only such a name can be put back by replacing text. */
bool stand_ins_can_restore(const struct program_command *command, struct span name);
/* Appends `text` to `out`, with the caller's names in place of the stand-ins. */
void stand_ins_restore(const struct stand_ins *stand_ins, struct span text, struct buffer *out);
/* Whether something lies beside the caller's source where `probes`, from a result, has nothing. */
bool stand_ins_hide_a_file(const struct stand_ins *stand_ins, struct spans probes);

#endif
