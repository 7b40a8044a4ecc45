/* The s3:// form of WARMJIT_REMOTE, which names a prefix in a bucket of an object store.
 *
 * The prefix is taken literally, as Amazon's own tools take it. The daemon may have been started by
 * another job, so a client appends its own variables to the URL, and the daemon reads none:
 *
 *     address = "s3://" BUCKET ["/" PREFIX] *(newline NAME "=" VALUE)
 *
 * The whole address is therefore as secret as a password. */
#ifndef COMMON_S3_ADDRESS_H
#define COMMON_S3_ADDRESS_H

#include "common/remote_address.h"

/* X(constant, NAME, a variable that applies if NAME is unset) */
#define S3_VARIABLES(X)                                       \
    X(S3_ENDPOINT, "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL") \
    X(S3_REGION, "AWS_REGION", "AWS_DEFAULT_REGION")          \
    X(S3_KEY_ID, "AWS_ACCESS_KEY_ID", "")                     \
    X(S3_SECRET, "AWS_SECRET_ACCESS_KEY", "")                 \
    X(S3_TOKEN, "AWS_SESSION_TOKEN", "")                      \
    X(S3_PROFILE, "AWS_PROFILE", "")                          \
    X(S3_CREDENTIALS_FILE, "AWS_SHARED_CREDENTIALS_FILE", "") \
    X(S3_CA_BUNDLE, "AWS_CA_BUNDLE", "")                      \
    X(S3_HTTP_PROXY, "http_proxy", "")                        \
    X(S3_HTTPS_PROXY, "https_proxy", "HTTPS_PROXY")           \
    X(S3_NO_PROXY, "no_proxy", "NO_PROXY")

enum s3_variable {
#define X(constant, name, fallback) constant,
    S3_VARIABLES(X)
#undef X
        S3_VARIABLE_COUNT
};

enum { S3_REGION_LIMIT = 63 };

/* Every span points into the parsed text. */
struct s3_address {
    struct span url;                          /* without the variables, and so fit for messages */
    struct span bucket;                       /* needs no escapes in a URL */
    struct span prefix;                       /* may be empty, and has no slash at either end */
    struct span variables[S3_VARIABLE_COUNT]; /* empty if unset */
};

/* Parses `text`, which starts with "s3://". Returns NULL on success, and otherwise what is wrong,
 * in words that can follow "WARMJIT_REMOTE" in a message. */
const char *s3_address_parse(struct s3_address *address, struct span text);
/* Whether `name` can be a region's, and so is safe in a host's name and in a header. */
bool s3_is_region(struct span name);

#endif
