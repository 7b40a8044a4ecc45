/* Notices, by which a daemon tells the other daemons of its cache directory that something must no
 * longer be used. The daemons may be in different containers and share nothing but that directory,
 * so a notice is a record that is appended to the file `notices` there:
 *
 *     file = a struct notice for each, in this machine's byte order
 *
 * A reader skips a kind of notice that is unknown to it. The file also carries the set of condemned
 * results (condemned.h) from one daemon to the next. These calls are for the loop's thread. */
#ifndef SERVER_CACHE_NOTICES_H
#define SERVER_CACHE_NOTICES_H

#include "common/error.h"
#include "server/cache/condemned.h"

/* Stored: never renumber. */
enum notice_kind {
    NOTICE_CONDEMNED = 1,        /* `result` is wrong */
    NOTICE_ACQUITTED = 2,        /* a plain compile has since given `result` again */
    NOTICE_SNAPSHOTS_BROKEN = 3, /* `compiler` is to get no more snapshots */
    NOTICE_CLEARED = 4,          /* the database has been emptied */
};

struct notice {
    uint64_t kind;
    uint64_t sender; /* set by notices_post() */
    union {
        struct sealed_id result;
        struct {
            struct digest identity;
            char title[64]; /* need not end in a NUL */
        } compiler;
        char padding[112];
    };
};

/* A size that divides a disk block, so that a full disk takes all of a record or none. */
_Static_assert(sizeof(struct notice) == 128, "this struct is the file's bytes");

/* Acts on a notice. condemned.h's set is up to date by then. */
typedef void notice_handler(const struct notice *notice);

/* Reads the results that earlier daemons have condemned, before the loop runs. `handler` gets only
 * later notices. With no `directory`, notices stay within this daemon. */
void notices_open(const char *directory, notice_handler *handler);
void notices_close(void);

/* Gives `notice` to this daemon's handler at once. The other daemons can read the notice once the
 * database tasks that have been asked for so far are done. */
void notices_post(struct notice notice);
/* Fails if the last notice could not be written. Call once the database tasks that were asked for
 * before notices_post() returned are done. */
bool notices_were_sent(struct error *error);
/* Gives the handler the notices that other daemons had posted by the last watch_drain(). While the
 * file is watched and unchanged, this makes no system call. */
void notices_read(void);

#endif
