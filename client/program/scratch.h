/* JITs write each source into a new temporary directory: a scratch directory. The compiler is shown
 * such a source under a fixed path in SCRATCH_DIRECTORY, so that even line information and private
 * symbols are the same for every directory. The worker withholds a result if the compiled code
 * could see the stand-in at run time.
 *
 * Those bytes differ from the real compiler's, so only a directory that was made for the compile
 * qualifies. Any other source is compiled where it is; see server/manifest/spellings.h.
 * docs/reference/nvcc.md gives the rule for users. */
#ifndef CLIENT_PROGRAM_SCRATCH_H
#define CLIENT_PROGRAM_SCRATCH_H

#include "client/program/stand_ins.h"
#include "protocol/request.h"

/* If the source is in a scratch directory, rewrites the paths in `request` to use the stand-ins,
 * with the new text in `arena`, sets `callers_name` to the caller's name for the directory, with a
 * final slash, and returns true. Otherwise changes nothing. */
bool scratch_hide_source(struct request *request, msgpack_zone *arena,
                         const struct program_command *command, char callers_name[PATH_MAX]);

#endif
