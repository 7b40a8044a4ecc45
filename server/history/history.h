/* A history: the distinct requests of one run of a program, in the order of their first arrival.
 * This module turns a history into the bytes of a file, and back. Safe on any thread.
 *
 *     "warmjit history 1\n"
 *     a digest of the requests' keys and stores, which shows whether a later run has the same
 *     a digest of the body
 *     the number of requests, in 4 bytes, little-endian
 *     the fingerprint of each request, in 8 bytes
 *     the body: a "compile" or "link" frame for each request, compressed together
 *
 * A frame has no environment, no libraries' search path and no sharing settings, because a
 * prediction takes those from the running program. It has these further fields:
 *
 *     toolchain, stores   the tags of `struct past_request`
 *     makers              for each input of a link, nil or [position, kind, trim] */
#ifndef SERVER_HISTORY_HISTORY_H
#define SERVER_HISTORY_HISTORY_H

#include "server/base/digest.h"
#include "server/base/packet.h"
#include "server/history/fingerprint.h"

enum {
    HISTORY_REQUEST_LIMIT = 4096,
    HISTORY_BODY_LIMIT = 64 << 20, /* bytes, before compression */
    /* The most bytes that come before the body. */
    HISTORY_HEAD_LIMIT = 128 + HISTORY_REQUEST_LIMIT * sizeof(fingerprint),
};

/* Says that an input of a link was an output of an earlier request of the history. */
struct input_maker {
    bool is_known; /* if false, the request has the input's bytes */
    size_t position;
    enum output_kind kind;
    size_t trim; /* the input lacks this many of the output's last bytes, such as a final NUL */
};

struct past_request {
    struct packet *packet; /* holds the text of `request` */
    struct request request;
    uint64_t toolchain; /* equal for the requests that named their toolchain in the same way */
    uint64_t stores;    /* from stores_tag() */
    struct input_maker *makers; /* for a link, an item for each input; otherwise NULL */
};

/* Releases the packet, and frees `makers`. */
void past_request_free(struct past_request *past);
/* Returns a tag of the remote cache to which `sharing` lets results be uploaded. */
uint64_t stores_tag(const struct sharing *sharing);

/* What a file says before the body. */
struct history_head {
    struct digest keys;
    ARRAY(fingerprint) fingerprints;
};

static inline struct fingerprints head_fingerprints(const struct history_head *head)
{
    return (struct fingerprints){head->fingerprints.items, head->fingerprints.count};
}

/* Appends a file's bytes to `out`. `requests` has an item for each fingerprint of `head`. */
void history_encode(const struct history_head *head, const struct past_request *requests,
                    struct buffer *out);
/* Fills in a zeroed `head` from the first bytes of a file. Fails if the bytes are malformed or in
 * another format. After a success, free `head->fingerprints`. */
bool history_head_decode(struct history_head *head, struct span bytes);

struct history {
    struct refcount refcount;
    struct history_head head;
    struct buffer body;
    struct span *frames; /* in `body`, one for each fingerprint */
};

/* Returns a history for the caller to release(), or NULL if the file's `bytes` are damaged. */
struct history *history_decode(struct span bytes);
/* Parses the request at `position`. After a success, call past_request_free(). */
bool history_read(const struct history *history, size_t position, struct past_request *past);

#endif
