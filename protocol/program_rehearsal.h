/* A rehearsal shows which command a wrapper, such as hipcc, gives to the compiler's driver. hipcc
 * takes 60 times as long as a hit, and its answer is the same each time. So the client has a
 * private worker run the wrapper under the tracer, with a driver that only reports its command and
 * exits. While nothing that the wrapper has looked at changes, the client serves the driver's
 * command without running the wrapper.
 *
 * The client starts `warmjit-worker --rehearse` in its own directory, and sends a "rehearse" frame:
 *
 *     command       the wrapper's path and arguments
 *     environment   each "NAME=value" of the client
 *     status        the status with which the driver is to exit
 *     is_single_use the client wants only the present answer, so the wrapper may read anything
 *
 * The worker answers with a "rehearsal" frame, which has the members of `struct rehearsal`. */
#ifndef PROTOCOL_PROGRAM_REHEARSAL_H
#define PROTOCOL_PROGRAM_REHEARSAL_H

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "protocol/wire.h"

#define REHEARSE_ARGUMENT "--rehearse"
/* What the driver writes to standard error in a rehearsal. */
#define DRIVER_MESSAGES "<the driver's messages>\n"

/* A request's variable of this name has the tracer start the driver in place of a wrapper; see
 * client/program/host_wrapper.h. Each line of the value starts with an `enum unwrap_line`. */
#define UNWRAP_VARIABLE "WARMJIT_TRACED_WRAPPER"
enum unwrap_line {
    UNWRAP_NAME = 'N',       /* comes first: the wrapper's file name */
    UNWRAP_EXECUTABLE = 'X', /* the driver's executable */
    UNWRAP_WORD = 'W',       /* the next word of the driver's command */
    UNWRAP_ARGUMENTS = 'A',  /* the wrapper's arguments are the next words */
    UNWRAP_CHANGE = 'C',     /* one of a rehearsal's `changes` */
};

/* Starts the names of the source and the output, in a rehearsal that has no real command. */
#define REHEARSED_FILE "warmjit-rehearsal"

/* The umask and the working directory, which a wrapper must leave as they are for its driver. */
struct process_setting {
    char text[PATH_MAX + 8];
};

/* Reading the umask changes it for a moment, so call this only in a process with a single thread.
 */
static inline struct process_setting process_setting(void)
{
    struct process_setting setting = {""};
    mode_t mask = umask(0);
    umask(mask);
    int length = snprintf(setting.text, sizeof setting.text, "%03o ", (unsigned)mask);
    if (!getcwd(setting.text + length, PATH_MAX))
        setting.text[length] = '\0';
    return setting;
}

/* What is at a path. All is zero if nothing is. */
struct path_mark {
    uint64_t mode;
    uint64_t device;
    uint64_t inode;
    /* These are zero for a directory that the wrapper has not listed. */
    uint64_t size;
    int64_t mtime;
    int64_t ctime;
};

struct rehearsal {
    /* The driver's path and arguments. Empty if the wrapper does more than a client could repeat.
     */
    struct spans driver;
    struct span executable; /* the real path of the driver */
    /* How the driver's environment differs from the wrapper's: "NAME=value", or "NAME" to unset. */
    struct spans changes;
    struct span log; /* all of standard error, which has DRIVER_MESSAGES once */

    /* What the members above depend on. */
    struct spans prefixes;  /* of the variables that matter, such as "PATH=" and "LC_" */
    struct spans variables; /* the "NAME=value" of each such variable that was set */
    struct spans paths;
    struct span marks; /* a `struct path_mark` for each path, perhaps not aligned */
    bool is_lasting;   /* false if a path could change and keep its mark */
};

/* Writes `rehearsal` into a map that the caller has begun. */
void rehearsal_put(struct writer *writer, const struct rehearsal *rehearsal);
/* Reads a rehearsal from `frame`, into which the rehearsal then points. */
bool rehearsal_get(struct rehearsal *rehearsal, struct frame *frame);

/* Whether `variable`, a "NAME=value", starts with any of the rehearsal's prefixes. */
bool rehearsal_depends_on(const struct rehearsal *rehearsal, struct span variable);
/* Sets `mark` to what is at `path` now. Fails if that cannot be found out. */
bool path_mark_read(struct path_mark *mark, const char *path, bool is_listed);
/* Whether this process's variables and every path are as they were in the rehearsal. */
bool rehearsal_holds(const struct rehearsal *rehearsal);

#endif
