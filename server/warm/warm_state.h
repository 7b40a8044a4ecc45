/* Warm state: work that one job leaves with a warm parent, so that later compiles can skip it.
 *
 * Each kind has a row in WARM_KINDS, in protocol/worker.h. Its policy is a `struct warm_kind` in
 * this folder, and its work a `struct warm_method` in server/worker. The scheduler knows no more of
 * it than is here. State belongs to one parent, which is known by its serial number. */
#ifndef SERVER_WARM_WARM_STATE_H
#define SERVER_WARM_WARM_STATE_H

#include "protocol/worker.h"
#include "server/base/alloc.h"
#include "server/base/waitlist.h"
#include "server/cache/key.h"

/* What one request could use of one kind. It starts that kind's own struct. */
struct warm_match {
    struct refcount refcount;
    const struct warm_kind *kind;
};

struct warm_plan {
    bool wait;    /* state that the request should wait for is being built */
    bool build;   /* there is state that is worth building */
    bool awaited; /* and worth the request's waiting for */
};

/* One job's dealings with warm state. */
struct warm_use {
    struct warm_match *match; /* NULL if it has none */
    bool builds;              /* what the plan says; or else it compiles, with the best there is */
    moment began;
    uint64_t id; /* the kind's to set */
};

struct warm_kind {
    const char *name;
    /* Returns a reference, which borrows the request's text; or NULL if this kind cannot serve it.
     * `loaded` is what the parent has said of its compiler. */
    struct warm_match *(*match)(const struct keyed_request *keyed, wire_value loaded);
    struct warm_plan (*plan)(const struct warm_match *match, uint64_t parent);
    /* Writes fields for the worker's method. `directory` is the parent's, and goes with it. */
    void (*begin)(struct warm_use *use, uint64_t parent, const char *directory,
                  struct writer *fields);
    /* Takes the job's "done" frame, or else its error. */
    void (*end)(const struct warm_use *use, const struct request *request, wire_value done,
                const struct error *error);

    /* As the functions of these names below. */
    void (*open)(uint64_t space);
    void (*close)(void);
    void (*forget)(uint64_t parent);
    uint64_t (*bytes)(void);
};

#define X(name) extern const struct warm_kind name##_kind;
WARM_KINDS(X)
#undef X

void warm_open(uint64_t space);
void warm_close(void);
/* Drops the state of one parent; with 0, all that is not being built. */
void warm_forget(uint64_t parent);
uint64_t warm_bytes(void);

/* Of the first kind that can serve the request; or NULL. The rest do nothing without a match. */
struct warm_match *warm_match(const struct keyed_request *keyed, wire_value loaded);
struct warm_plan warm_plan(const struct warm_match *match, uint64_t parent);
/* Adds "warm" to a "job" frame. */
void warm_begin(struct warm_use *use, uint64_t parent, const char *directory, struct writer *job);
void warm_end(const struct warm_use *use, const struct request *request, wire_value done,
              const struct error *error);

#endif
