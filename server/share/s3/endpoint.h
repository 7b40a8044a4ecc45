/* Works out the URL at which a bucket is reached. Nothing here makes a connection. */
#ifndef SERVER_SHARE_S3_ENDPOINT_H
#define SERVER_SHARE_S3_ENDPOINT_H

#include "common/s3_address.h"

/* Appends the URL of the bucket of `address`, without a final slash. That is the bucket's name
 * below AWS_ENDPOINT_URL, or else Amazon's URL for the bucket in `region`. */
void s3_bucket_url(const struct s3_address *address, const char *region, struct buffer *url);

#endif
