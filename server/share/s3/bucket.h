/* Calls to a bucket of an object store that speaks Amazon's S3 protocol. warmjit's objects are:
 *
 *     PREFIX/1/KEY/MANIFEST    an entry; KEY and MANIFEST are digests in hex
 *     PREFIX/1/KEY/lease       see lease.h
 *
 * A call is tried again, within the timeout, if the server is busy or the connection breaks. A call
 * is also tried again once its cause of failure has been corrected: the bucket is in another
 * region, this node's clock is wrong, or the credentials file has newer credentials. */
#ifndef SERVER_SHARE_S3_BUCKET_H
#define SERVER_SHARE_S3_BUCKET_H

#include "server/share/s3/credentials.h"
#include "server/share/s3/http.h"
#include "server/share/shared_store.h"

#define S3_LEASE_NAME "lease"

struct bucket {
    struct shared_store store;
    char *text; /* the storage behind `address` */
    struct s3_address address;
    char *top; /* PREFIX/1/ */
    struct http_session session;
    struct s3_credentials credentials;
    bool has_looked_for_credentials;

    /* What the server's replies have shown. */
    char region[S3_REGION_LIMIT + 1];
    int64_t clock_lead;    /* the server's clock less this node's, in seconds */
    bool lacks_conditions; /* the server rejects conditional writes */
};

/* An object's name below `top`. */
struct object_name {
    char text[2 * sizeof(struct digest_text)];
};

struct bucket_call {
    const char *method;
    struct span query;       /* as struct signed_parts wants it */
    const char *condition;   /* a header such as "if-none-match: *", or NULL */
    struct span body;        /* for PUT */
    struct object_name name; /* empty for a listing */

    /* The outcome. The caller frees the reply's body. */
    char code[64];   /* S3's name for the error, such as "NoSuchKey"; or empty */
    bool was_resent; /* so an earlier try may have taken effect */
    struct http_reply reply;
};

/* `open` and `close` of struct store_kind. */
struct shared_store *bucket_open(struct span url, int64_t timeout);
void bucket_close(struct shared_store *store);

/* Returns the name KEY/`leaf`. */
struct object_name object_name_in(const struct digest *key, const char *leaf);
struct object_name object_name_of(const struct entry_id *id);

/* Makes up to HTTP_BATCH_LIMIT calls at once. Succeeds if the server has answered each call, with
 * any status, or with a body that is too large. */
bool bucket_send(struct bucket *bucket, struct bucket_call *calls, size_t count,
                 struct error *error);
bool bucket_call_succeeded(const struct bucket_call *call);
/* Whether the server has answered that there is no such object. */
bool bucket_call_found_nothing(const struct bucket_call *call);
/* Sets `error` to explain the server's answer to `call`, and returns false. */
bool bucket_refusal(const struct bucket *bucket, const struct bucket_call *call,
                    struct error *error);

/* Removes up to HTTP_BATCH_LIMIT objects at once. A missing object is no failure. */
bool bucket_remove(struct bucket *bucket, const struct object_name *names, size_t count,
                   struct error *error);

#endif
