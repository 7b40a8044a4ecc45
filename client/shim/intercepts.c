#include <ctype.h>

#include "client/shim/functions.h"
#include "client/shim/shim.h"

#define NVRTC(name, handler, item) {#name, handler, VENDOR_NVRTC, item},
#define NVJITLINK(name, handler, item) {#name, handler, VENDOR_NVJITLINK, item},
#define HIPRTC(name, handler, item) {#name, handler, VENDOR_HIPRTC, item},

static const struct intercept intercepts[] = {NVRTC_FUNCTIONS(NVRTC) NVJITLINK_FUNCTIONS(NVJITLINK)
                                                  HIPRTC_FUNCTIONS(HIPRTC)};

/* By prefix, for the functions of later releases. */
static const struct intercept unknown[] = {
    [VENDOR_NVRTC] = {"nvrtc", handle_unknown, VENDOR_NVRTC, 0},
    [VENDOR_NVJITLINK] = {"nvJitLink", handle_unknown, VENDOR_NVJITLINK, 0},
    [VENDOR_HIPRTC] = {"hiprtc", handle_unknown, VENDOR_HIPRTC, 0},
};

/* These take no handle, or say the same of one that has not been compiled. */
static const char *const harmless[] = {"Version", "ErrorString", "SupportedArchs", "PCH",
                                       "BundledHeaders"};

const struct intercept *intercept_named(const char *name)
{
    struct span plain = span_of(name);
    if (span_starts(plain, span_of("__nvJitLink"))) {
        struct span release = span_from(plain, strlen("__"));
        plain = span_cut(&release, '_');
        if (!release.size)
            return NULL; /* private to NVIDIA's libraries */
    }
    const struct intercept *family = unknown;
    while (family < unknown + COUNT_OF(unknown) && !span_starts(plain, span_of(family->name)))
        family++;
    if (family == unknown + COUNT_OF(unknown) ||
        !isupper((unsigned char)plain.data[strlen(family->name)]))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(intercepts); i++)
        if (span_is(plain, intercepts[i].name))
            return &intercepts[i];
    for (size_t i = 0; i < COUNT_OF(harmless); i++)
        if (span_contains(plain, harmless[i]))
            return NULL;
    return family;
}

bool intercept_is_unknown(const char *name, enum vendor vendor)
{
    return intercept_named(name) == &unknown[vendor];
}
