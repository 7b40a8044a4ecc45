/* A request's outline: where its source could be cut, and how long its program name and each of its
 * macros can be withheld from the compiler. A snapshot that has not been given the name or a
 * macro serves requests with any name or any value. An outline depends only on the request and its
 * family; stages.h turns it into a plan, given the snapshots that exist.
 *
 * A deadline is the last line that the compiler may read without the name or the macro. */
#ifndef SERVER_SNAPSHOT_OUTLINE_H
#define SERVER_SNAPSHOT_OUTLINE_H

#include "server/cache/key.h"
#include "server/snapshot/family.h"
#include "server/snapshot/snapshots.h"

enum { CUT_LIMIT = 16 };

/* Borrows the request's text. */
struct outline {
    struct refcount refcount;
    struct compile_point whole; /* the point at the end of the source; `parent` is not set */
    struct buffer text;         /* holds `whole.prefix`, if leading #defines have been taken out */
    bool has_expressions;
    bool has_steps;    /* see `struct runner` */
    bool has_includes; /* before the last cut */
    bool is_test;      /* withhold all that can be withheld, and offer a snapshot at every cut */
    /* The cuts that other requests are likely to share. The first is the start of the source. */
    struct cut cuts[CUT_LIMIT];
    size_t cut_count;
    size_t shared; /* the part of `similarity.shared` that one snapshot could serve for both */
    struct similarity similarity;
    int last_include_line; /* of the source's last #include, or 0 */
    int name_deadline;
    /* These two have an item for each macro in `whole.defined`. */
    int macro_deadlines[DEFINE_LIMIT];
    bool macro_waits[DEFINE_LIMIT]; /* false if the macro is better defined from the start */
};

/* Both return a reference for the caller to release(). outline_new() returns NULL for a request
 * that no snapshot can serve. outline_for_test() puts the request in a `family` of its own. */
struct outline *outline_new(const struct keyed_request *keyed);
struct outline *outline_for_test(const struct request *request, const struct digest *family);
/* Returns the first `count` lines of `outline->whole.prefix`. */
struct span outline_lines(const struct outline *outline, int count);

#endif
