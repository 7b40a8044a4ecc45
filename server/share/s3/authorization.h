/* Signs a request to S3 with Amazon's Signature Version 4.
 *
 * libcurl has an option for this, CURLOPT_AWS_SIGV4, which will not do. Older releases, such as
 * Ubuntu 22.04's, leave out of the signature the x-amz- headers that S3 wants in it. And Debian
 * 12's sends a date that the caller has chosen twice, so a wrong clock cannot be corrected. */
#ifndef SERVER_SHARE_S3_AUTHORIZATION_H
#define SERVER_SHARE_S3_AUTHORIZATION_H

#include "server/share/s3/credentials.h"

struct signed_parts {
    const char *method;
    struct span host;  /* with the port, if the URL has a port */
    struct span path;  /* escaped by s3_escape() */
    struct span query; /* likewise, with the parameters in order of name */
    struct span body;
    const char *region;
    int64_t time; /* in seconds since 1970 */
};

/* Appends to `headers` the Host header and, if there are credentials, the headers that sign the
 * request. Each header is followed by a NUL. */
void s3_authorize(const struct signed_parts *request, const struct s3_credentials *credentials,
                  struct buffer *headers);

enum s3_url_part { S3_PATH, S3_QUERY_VALUE };

/* Appends `text` with exactly the %XX escapes that the server assumes when it checks a signature.
 */
void s3_escape(struct buffer *out, struct span text, enum s3_url_part part);

#endif
