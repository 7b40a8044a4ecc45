/* All that a snapshot takes for granted about one compiler, and that no vendor documents. Each
 * build of a compiler must pass a self-test before any of it is used.
 *
 * server/worker/snapshot/staged.h says how these are put together. They run in the middle of a
 * compile, and change what they find in the compiler's heap. */
#ifndef SERVER_WORKER_COMPILERS_TRICKS_H
#define SERVER_WORKER_COMPILERS_TRICKS_H

#include "server/base/alloc.h"
#include "server/snapshot/prefix/late.h"

/* Every name that is made up for a compiler starts so. No answer may have it. */
#define PLACEHOLDER "warmjit0placeholder0"

/* A source that includes itself would have the compiler read the added lines again. So the second
 * reading meets a directive with this word. The job gives up if a file call or the log has it. */
#define REREAD_MARK "warmjit0tripwire0"

/* The first edge lies less than this far into the source. */
enum { FIRST_PADDING_LIMIT = 192 << 10 };

/* The program's name. Until it is given, a stem of STEM_LIMIT characters stands for its own. */
struct naming {
    struct name_parts parts;
    struct span placeholder;
    const char *path; /* with the placeholder, as the compiler last spelled it in a file call */
};

static inline const char *naming_real_path(const struct naming *naming)
{
    struct buffer path = {0};
    buffer_append_replacing(&path, span_of(naming->path), naming->placeholder.data,
                            naming->parts.stem);
    return xspan(&path).data;
}

struct tricks {
    /* When it looks for a file of this name to include it, the compiler has its last copy of the
     * source, and has read none of it that matters. */
    const char *first_header;
    const char *last_header; /* if any: after this one, it includes nothing */
    /* Finds that copy of a source of `size` spaces. Returns the edge of a page that the compiler
     * will reach once it has parsed its built-in header; or NULL, if there is no such copy yet. */
    char *(*find_source)(size_t size);

    /* Fills the source from `end`, which follows a newline, to the edge of a page, and returns
     * that. */
    char *(*pad)(char *end);
    /* Only where the padding adds lines: the program's own text goes on here, after a #line. */
    void (*begin_text)(const char *text);
    /* Optional: follows added lines with a tripwire at `end`, and returns the new end. */
    char *(*add_tripwire)(char *end);
    struct span (*without_padding)(struct span log); /* optional */
    /* Optional: a log with any of these texts may not be a plain compile's. */
    const char *const *doubtful_in_log;
    /* Optional, at each edge. It fails unless the compiler has come there by parsing. */
    bool (*arrive)(void);

    /* Whether it has met an identifier, be it only in an #ifdef. */
    bool (*has_met)(struct span identifier);

    /* At each edge: whether it has still made nothing of the name that rename() cannot undo. */
    bool (*can_rename)(const struct naming *naming);
    /* It may write lines at `end`, and returns the new one. */
    char *(*rename)(const struct naming *naming, char *end);

    /* Before the compile, prepares for name expressions that come late. */
    void (*reserve_expressions)(struct request *stand_in);
    /* Ends the source at `end`, and gives the compiler what else it lacks of `request`. May set the
     * name expressions of `stand_in` to those that the back end is to look up. */
    bool (*finish)(char *end, const struct request *request, struct request *stand_in);
    /* Or else this looks them up. It fails if they may be why the compile has. */
    bool (*lower_names)(const struct request *request, struct result *result);
};

extern const struct tricks nvrtc_tricks, hiprtc_tricks;

#endif
