/* A family is a set of requests that may share snapshots. Its requests differ only in their source
 * and in what a compiler can be given late: the program name's stem, name expressions and simple
 * macros (see prefix/late.h). This module holds what the daemon has learnt about its most recent
 * families. Each function takes the family's digest as `key`. */
#ifndef SERVER_SNAPSHOT_FAMILY_H
#define SERVER_SNAPSHOT_FAMILY_H

#include <limits.h>

#include "protocol/worker.h"
#include "server/base/digest.h"
#include "server/snapshot/prefix/cuts.h"
#include "server/snapshot/prefix/late.h"

enum {
    /* Only this many bytes of a source are searched for cuts, since that is done on the loop. */
    PREFIX_LIMIT = 256 << 10,
    NO_DEADLINE = INT_MAX - 1,
};

/* What a request has in common with the earlier requests of its family. */
struct similarity {
    size_t shared;             /* bytes at the start of the source that the last request had too */
    bool varies[DEFINE_LIMIT]; /* for each of the request's macros: it has had another value */
    bool is_first;             /* the family has had no request before */
    bool has_other_name;       /* than the last request */
    bool had_include;          /* the last request also had this request's last #include */
};

/* A request as its family remembers it. */
struct family_member {
    struct span name;
    struct span source;
    struct span last_include; /* the header's name in the source's last #include, or empty */
    struct spans options;     /* without `defines` */
    const struct defines *defines;
};

/* Returns how many bytes at the start of `a` and `b` are the same. */
size_t shared_start(struct span a, struct span b);
/* Compares a request with the family's earlier requests, and remembers it for the next call. */
struct similarity family_compare_with_last(const struct digest *key,
                                           const struct family_member *member);
/* If the last request of another family also began with `prefix`, says what keeps the two families
 * apart. Returns text for the caller to free, or else NULL. */
char *family_describe_difference(const struct digest *key, struct span prefix);

/* Notes that any source that starts with `prefix`, which is `line` lines long, meets `obstacle` at
 * that line. `macro` names the macro of an OBSTACLE_MACRO, and is otherwise empty. */
void family_learn(const struct digest *key, enum obstacle obstacle, struct span macro,
                  struct span prefix, int line);
/* Returns the last line of `source` before any such obstacle: at least -1, or NO_DEADLINE. */
int family_deadline(const struct digest *key, enum obstacle obstacle, struct span macro,
                    struct span source);

/* Counts a staged compile, which has given an answer or else was wasted. */
void family_note_compile(const struct digest *key, bool answered);
/* Whether so many staged compiles were wasted that the family is better compiled plainly. */
bool family_is_hopeless(const struct digest *key);

void families_forget_all(void);

#endif
