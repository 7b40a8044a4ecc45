#include "server/share/s3/libcurl.h"

#ifdef WARMJIT_HAS_LIBCURL

#include <dlfcn.h>
#include <pthread.h>

/* 7.61.0, as in cmake/Dependencies.cmake. */
enum { OLDEST_VERSION = 0x073d00 };

struct libcurl libcurl;

static bool is_loaded;
static struct error why_not_loaded;

static bool find_function(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    if (!address)
        return error_set(&why_not_loaded, ERROR_UNREACHABLE, "this libcurl lacks %s()", name);
    return true;
}

static void load(void)
{
    /* The second name is that of the libcurl which Debian's and Ubuntu's git brings. */
    void *library = dlopen("libcurl.so.4", RTLD_LAZY | RTLD_LOCAL);
    if (!library) {
        error_set(&why_not_loaded, ERROR_UNREACHABLE,
                  "s3:// needs libcurl; install the package libcurl4 or libcurl (%s)", dlerror());
        library = dlopen("libcurl-gnutls.so.4", RTLD_LAZY | RTLD_LOCAL);
    }
    if (!library)
        return;
#define X(name)                                                \
    if (!find_function(library, "curl_" #name, &libcurl.name)) \
        return;
    LIBCURL_FUNCTIONS(X)
#undef X
    if (libcurl.global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) {
        error_set(&why_not_loaded, ERROR_UNREACHABLE, "libcurl has failed to start");
        return;
    }
    const curl_version_info_data *found = libcurl.version_info(CURLVERSION_FIRST);
    is_loaded = found->version_num >= OLDEST_VERSION;
    if (!is_loaded)
        error_set(&why_not_loaded, ERROR_UNREACHABLE,
                  "s3:// needs libcurl 7.61 or later, and this system has %s", found->version);
}

bool libcurl_load(struct error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (!is_loaded)
        *error = why_not_loaded;
    return is_loaded;
}

#else

bool libcurl_load(struct error *error)
{
    return error_set(error, ERROR_UNREACHABLE,
                     "this warmjit was built without s3://; install the headers of libcurl 7.61 or "
                     "later (libcurl4-openssl-dev or libcurl-devel), and build warmjit again");
}

#endif
