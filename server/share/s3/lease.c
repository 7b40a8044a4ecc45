#include "server/share/s3/lease.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/clock.h"
#include "server/base/alloc.h"

/* A lease object, as the server has it. */
struct found_lease {
    bool exists;
    bool is_live;
    bool is_ours;
    char condition[160]; /* the header for a write that is to replace just this object */
};

bool s3_lease_is_live(struct span text, int64_t age)
{
    char digits[16] = "";
    span_cut(&text, '\n');
    struct span life = span_cut(&text, '\n');
    if (!life.size || life.size >= sizeof digits)
        return false;
    memcpy(digits, life.data, life.size);
    /* Both of the server's times are cut to the second, so `age` may be almost a second too much.
     */
    return strspn(digits, "0123456789") == life.size &&
           (age - 1) * 1000 < strtoll(digits, NULL, 10);
}

/* `holder` is NULL for a caller that holds no lease. */
static bool find_lease(struct bucket *bucket, const struct digest *key, const char *holder,
                       struct found_lease *found, struct error *error)
{
    struct bucket_call call = {.method = "GET", .name = object_name_in(key, S3_LEASE_NAME)};
    *found = (struct found_lease){.condition = "if-none-match: *"};
    bool ok = bucket_send(bucket, &call, 1, error);
    found->exists = ok && bucket_call_succeeded(&call);
    /* Under a policy that limits listing to a prefix, S3 may deny access to a missing object. If
     * access is really denied, the next call will say so. */
    if (ok && !found->exists && !bucket_call_found_nothing(&call) &&
        strcmp(call.code, "AccessDenied") != 0)
        ok = bucket_refusal(bucket, &call, error);
    if (found->exists) {
        struct span text = xspan(&call.reply.body);
        int64_t now = call.reply.date;
        if (!now)
            now = clock_wall() / SECOND;
        found->is_live = s3_lease_is_live(text, now - call.reply.last_modified);
        found->is_ours = holder && span_is(span_cut(&text, '\n'), holder);
        found->condition[0] = '\0';
        if (call.reply.etag[0])
            snprintf(found->condition, sizeof found->condition, "if-match: %s", call.reply.etag);
    }
    buffer_free(&call.reply.body);
    return ok;
}

enum write_outcome { WRITE_DONE, WRITE_LOST, WRITE_UNSURE };

/* Writes the lease, unless the object is no longer as `found`. Losing that race is no failure. */
static bool write_lease(struct bucket *bucket, const struct lease_terms *terms,
                        const struct found_lease *found, enum write_outcome *outcome,
                        struct error *error)
{
    char *text = xformat("%s\n%" PRId64 "\n%" PRId64 "\n", terms->holder, terms->life / MILLISECOND,
                         clock_now());
    struct bucket_call call = {
        .method = "PUT", .name = object_name_in(&terms->key, S3_LEASE_NAME), .body = span_of(text)};
    if (found->condition[0])
        call.condition = found->condition;
    bool ok = bucket_send(bucket, &call, 1, error);
    bool is_lost =
        call.reply.status == 412 || call.reply.status == 409 || bucket_call_found_nothing(&call);
    *outcome = WRITE_LOST;
    if (ok && bucket_call_succeeded(&call))
        *outcome = WRITE_DONE;
    else if (ok && !is_lost)
        ok = bucket_refusal(bucket, &call, error);
    else if (call.was_resent)
        *outcome = WRITE_UNSURE; /* the winner may be this call's own first try */
    buffer_free(&call.reply.body);
    free(text);
    return ok;
}

bool s3_lease_take(struct shared_store *store, const struct lease_terms *terms, bool *taken,
                   struct error *error)
{
    struct bucket *bucket = (struct bucket *)store;
    struct found_lease found;
    enum write_outcome outcome;
    *taken = false;
    if (!find_lease(bucket, &terms->key, terms->holder, &found, error))
        return false;
    if (found.is_live)
        return true;
    if (!write_lease(bucket, terms, &found, &outcome, error))
        return false;
    if (outcome == WRITE_UNSURE && !find_lease(bucket, &terms->key, terms->holder, &found, error))
        return false;
    *taken = outcome == WRITE_DONE || (outcome == WRITE_UNSURE && found.is_ours);
    return true;
}

bool s3_lease_is_held(struct shared_store *store, const struct digest *key, bool *leased,
                      struct error *error)
{
    struct found_lease found;
    bool ok = find_lease((struct bucket *)store, key, NULL, &found, error);
    *leased = found.is_live;
    return ok;
}

bool s3_lease_renew(struct shared_store *store, const struct lease_terms *terms,
                    struct error *error)
{
    struct bucket *bucket = (struct bucket *)store;
    struct found_lease found;
    if (!find_lease(bucket, &terms->key, terms->holder, &found, error))
        return false;
    if (!found.is_ours)
        return true;
    return write_lease(bucket, terms, &found, &(enum write_outcome){0}, error);
}

bool s3_lease_release(struct shared_store *store, const struct lease_terms *terms,
                      struct error *error)
{
    struct bucket *bucket = (struct bucket *)store;
    struct found_lease found;
    if (!find_lease(bucket, &terms->key, terms->holder, &found, error))
        return false;
    if (!found.is_ours)
        return true;
    struct object_name name = object_name_in(&terms->key, S3_LEASE_NAME);
    return bucket_remove(bucket, &name, 1, error);
}
