/* The credentials for an object store. They come from the AWS_ variables in the store's address, or
 * else from a profile of Amazon's credentials file. No other source is tried, and no error quotes
 * the file's contents. */
#ifndef SERVER_SHARE_S3_CREDENTIALS_H
#define SERVER_SHARE_S3_CREDENTIALS_H

#include "common/s3_address.h"

/* If `key_id` is empty there are no credentials, and requests go unsigned. */
struct s3_credentials {
    struct span key_id;
    struct span secret;
    struct span token;  /* may be empty */
    struct buffer file; /* the storage behind the spans, if they are from the file */
};

/* Fills in `credentials`, which may point into `address`. Finding none is no failure, unless the
 * address names a profile. Blocks. The caller frees `credentials->file` either way. */
bool s3_credentials_find(struct s3_credentials *credentials, const struct s3_address *address,
                         struct error *error);
/* Points `credentials` at the values of `profile` in `text`, which is a credentials file. Returns
 * NULL, also if the file lacks the profile; or else what is wrong, in words that follow the file's
 * name. */
const char *s3_credentials_parse(struct s3_credentials *credentials, struct span text,
                                 struct span profile);
bool s3_credentials_equal(const struct s3_credentials *a, const struct s3_credentials *b);

#endif
