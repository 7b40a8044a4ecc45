/* The undocumented facts about a compiler that snapshots depend on, as a table of operations.
 *
 * staged.h describes the general mechanism, which is the same for every compiler. Whatever
 * depends on how a compiler stores its source, its identifiers or the program's name is behind
 * this table, and is implemented in the folder compilers/ beside this file.
 *
 * Most operations run while the compiler is stopped in the middle of a compile, and read or
 * change the compiler's own data in its heap. No vendor promises that this works, so the daemon
 * runs a self-test on each build of a compiler before using snapshots (server/snapshot/trust.h).
 *
 * A parameter named `end` points just past the text that has been written so far into the
 * compiler's copy of the source. An "edge" is the start of the page at which the compiler stops. */
#ifndef SERVER_WORKER_SNAPSHOT_OPS_H
#define SERVER_WORKER_SNAPSHOT_OPS_H

#include "server/base/alloc.h"
#include "server/snapshot/prefix/late.h"
#include "server/worker/compilers/placeholder.h"

/* If a source includes itself, the compiler reads the lines that a staged compile has added a
 * second time. The operations therefore plant a directive (a "tripwire") that contains this
 * word, and that only a second reading reaches. The job declines if the word shows up in a file
 * name or in the log. */
#define REREAD_MARK "warmjit0tripwire0"

/* The first edge is less than this many bytes from the start of the source. */
enum { FIRST_PADDING_LIMIT = 192 << 10 };

/* The program's name, and the placeholder that the compiler holds until the real name is given. */
struct naming {
    struct name_parts parts; /* of the real name */
    struct span placeholder; /* STEM_LIMIT characters, in place of the real stem */
    const char *path; /* the program's path with the placeholder, from the latest file call */
};

/* Returns `naming->path` with the real stem in place of the placeholder. The text is never
 * freed. */
static inline const char *naming_real_path(const struct naming *naming)
{
    struct buffer path = {0};
    buffer_append_replacing(&path, span_of(naming->path), naming->placeholder.data,
                            naming->parts.stem);
    return xspan(&path).data;
}

struct snapshot_ops {
    /* ---- Finding the source. ---- */

    /* The base name of a header. By the time the compiler looks for this header to include it, the
     * compiler has made its final copy of the source, and has read nothing of importance there. */
    const char *first_header;
    /* Optional: the base name of the last header that the compiler includes. */
    const char *last_header;
    /* Finds the compiler's copy of a source that consists of `size` spaces. Returns the first edge,
     * which the compiler will reach after parsing its built-in header; or NULL if the copy does not
     * exist yet. */
    char *(*find_source)(size_t size);

    /* ---- Writing the source a piece at a time. ---- */

    /* Fills the source with padding from `end`, which follows a newline, up to a page boundary.
     * Returns that boundary, which is the next edge. */
    char *(*pad)(char *end);
    /* Only for a compiler whose padding adds lines: notes that the program's own text continues at
     * `text`, just after a #line directive. */
    void (*begin_text)(const char *text);
    /* Optional: writes a tripwire after added lines, and returns the new end. */
    char *(*add_tripwire)(char *end);
    /* Optional: called at each stop. Returns false unless the compiler reached the edge by parsing,
     * rather than by scanning ahead. */
    bool (*on_stop)(void);
    /* Ends the source at `end`, and gives the compiler whatever it still lacks of `request`. May
     * set the name expressions of `stand_in` to the keys that the back end is to look up. Returns
     * false if the compile cannot be completed faithfully. */
    bool (*finish)(char *end, const struct request *request, struct request *stand_in);

    /* ---- Macros, the program's name and name expressions, which are all given late. ---- */

    /* Returns whether the compiler has read `identifier` anywhere, even just in an #ifdef. */
    bool (*has_seen_identifier)(struct span identifier);
    /* Called at each stop while the name is deferred. Returns whether rename() can still undo every
     * use that the compiler has made of the placeholder. */
    bool (*can_rename)(const struct naming *naming);
    /* Gives the compiler the real name, perhaps by writing lines. Returns the new end. */
    char *(*rename)(const struct naming *naming, char *end);
    /* Called before the compile: makes room for the name expressions that finish() will give. */
    void (*reserve_expressions)(struct request *stand_in);
    /* Optional: sets `result->lowered`, where the back end cannot look the names up. Returns false
     * if a name is missing, or if the name expressions may be the reason why the compile failed. */
    bool (*lower_names)(const struct request *request, struct result *result);

    /* ---- The log. ---- */

    /* Optional: returns `log` without the padding in the source lines that the log quotes. */
    struct span (*strip_padding)(struct span log);
    /* Optional: a list of texts that ends with NULL. A log that contains any of the texts may
     * differ from a plain compile's log, so the job declines. */
    const char *const *doubtful_in_log;
};

extern const struct snapshot_ops nvrtc_snapshot_ops, hiprtc_snapshot_ops;

/* Returns the operations for `compiler`, or NULL if that compiler has no snapshots. */
const struct snapshot_ops *snapshot_ops_for(const struct compiler *compiler);

#endif
