/* Lists warmjit's objects in a bucket, a page at a time. An object whose name warmjit would not
 * have chosen is passed over. */
#ifndef SERVER_SHARE_S3_LISTING_H
#define SERVER_SHARE_S3_LISTING_H

#include "common/array.h"
#include "server/share/s3/bucket.h"

struct listed_object {
    struct entry_id id; /* a lease has only the key */
    bool is_lease;
    uint64_t size;
    int64_t written; /* by the server's clock, in seconds since 1970 */
};

/* Zero the struct to begin, and free `objects` at the end. */
struct bucket_listing {
    ARRAY(struct listed_object) objects;
    int64_t now; /* by the same clock */
};

/* Lists the objects of `key`, or all objects if `key` is NULL. */
bool bucket_list(struct bucket *bucket, const struct digest *key, struct bucket_listing *listing,
                 struct error *error);
/* Adds the objects in the document `page` whose names start with `top`. Sets `token` to the token
 * for the next page, which is empty after the last page. Fails for a malformed page. */
bool bucket_listing_add_page(struct bucket_listing *listing, struct span page, struct span top,
                             struct buffer *token);

#endif
