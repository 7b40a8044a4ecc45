/* HTTP requests over libcurl, several at a time, on connections that are kept open. A server's
 * certificate and name are always verified, and a redirect is never followed. A session belongs to
 * one thread at a time. */
#ifndef SERVER_SHARE_S3_HTTP_H
#define SERVER_SHARE_S3_HTTP_H

#include "common/buffer.h"
#include "common/error.h"

/* The most requests that run at a time. */
enum { HTTP_BATCH_LIMIT = 16 };

/* Zero the struct, and fill in the settings, whose strings must outlast the session. */
struct http_session {
    char *ca_bundle; /* empty for the system's certificates */
    char *proxy;     /* empty for none */
    char *no_proxy;
    int64_t timeout; /* a request fails once no byte has moved for this long */

    void *connections; /* private */
};

enum http_ending {
    HTTP_ANSWERED,    /* with any status */
    HTTP_TOO_LARGE,   /* the reply's body is over the limit */
    HTTP_INTERRUPTED, /* the connection broke, and a second try may work */
    HTTP_FAILED,      /* the server is out of reach, silent or not to be trusted */
};

struct http_reply {
    enum http_ending ending;
    const char *failure; /* a constant text, unless the ending is HTTP_ANSWERED */
    long status;
    struct buffer body;
    /* Headers. Each is empty or 0 if the reply lacks the header. */
    char etag[128];
    char region[128];
    int64_t date; /* in seconds since 1970, like the next */
    int64_t last_modified;
};

struct http_request {
    const char *method;
    struct buffer url;
    struct buffer headers; /* "name: value", each followed by a NUL */
    struct span body;      /* for PUT */
    size_t reply_limit;
    struct http_reply *reply; /* zeroed by the caller, who later frees the body */
};

/* Makes `count` requests at once, and returns when each has its reply or has failed. Fails only if
 * there is no libcurl. */
bool http_perform(struct http_session *session, const struct http_request *requests, size_t count,
                  struct error *error);
/* Hangs up, without blocking. */
void http_session_close(struct http_session *session);

#endif
