/* Loads libcurl when an object store is first used. Linking libcurl would load some thirty further
 * libraries into every daemon, and slow down each start. Only http.c uses this module. */
#ifndef SERVER_SHARE_S3_LIBCURL_H
#define SERVER_SHARE_S3_LIBCURL_H

#include "common/error.h"

#ifdef WARMJIT_HAS_LIBCURL

#include <curl/curl.h>

/* X(name) stands for the function curl_name. */
#define LIBCURL_FUNCTIONS(X) \
    X(version_info)          \
    X(global_init)           \
    X(getdate)               \
    X(slist_append)          \
    X(slist_free_all)        \
    X(easy_init)             \
    X(easy_setopt)           \
    X(easy_getinfo)          \
    X(easy_strerror)         \
    X(easy_cleanup)          \
    X(multi_init)            \
    X(multi_setopt)          \
    X(multi_add_handle)      \
    X(multi_remove_handle)   \
    X(multi_perform)         \
    X(multi_wait)            \
    X(multi_info_read)       \
    X(multi_cleanup)

struct libcurl {
#define X(name) __typeof__(curl_##name) *name; /* NOLINT(bugprone-macro-parentheses) */
    LIBCURL_FUNCTIONS(X)
#undef X
};

/* Valid once libcurl_load() has succeeded. */
extern struct libcurl libcurl;

#endif

/* Fails with ERROR_UNREACHABLE if libcurl is missing or too old, now or when warmjit was built.
 * Blocks, and is safe on any thread. */
bool libcurl_load(struct error *error);

#endif
