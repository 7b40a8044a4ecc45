#include <ctype.h>

#include "client/shim/vendor.h"

const struct vendor *const vendors[COMPILER_COUNT] = {
#define X(NAME, name) &name##_vendor,
    COMPILERS(X)
#undef X
};

/* For the functions of later releases. */
static const struct intercept unknown = {"", handle_unknown, 0};

/* These take no handle, or say the same of one that has not been compiled. */
static const char *const harmless[] = {"Version", "ErrorString", "SupportedArchs", "PCH",
                                       "BundledHeaders"};

/* The function's name without its version, if it is one of this vendor's public ones; or no span.
 */
static struct span plain_name(const struct vendor *vendor, const char *name)
{
    struct span plain = span_of(name);
    if (vendor->has_versioned_names && span_starts(plain, span_of("__"))) {
        struct span version = span_from(plain, strlen("__"));
        plain = span_cut(&version, '_');
        if (!version.size)
            return (struct span){0};
    }
    struct span prefix = span_of(vendor->prefix);
    bool is_vendors = plain.size > prefix.size && span_starts(plain, prefix) &&
                      isupper((unsigned char)plain.data[prefix.size]);
    return is_vendors ? plain : (struct span){0};
}

static const struct intercept *find_intercept(const struct vendor *vendor, struct span plain)
{
    for (const struct intercept *known = vendor->intercepts; known->name; known++)
        if (span_is(plain, known->name))
            return known;
    for (size_t i = 0; i < COUNT_OF(harmless); i++)
        if (span_contains(plain, harmless[i]))
            return NULL;
    return &unknown;
}

const struct intercept *intercept_named(const char *name, const struct vendor **vendor)
{
    for (size_t i = 0; i < COUNT_OF(vendors); i++) {
        struct span plain = vendors[i] ? plain_name(vendors[i], name) : (struct span){0};
        if (plain.data) {
            *vendor = vendors[i];
            return find_intercept(vendors[i], plain);
        }
    }
    return NULL;
}

bool is_intercepted(const char *name)
{
    const struct vendor *vendor;
    return intercept_named(name, &vendor);
}

bool intercept_is_unknown(const char *name, const struct vendor *vendor)
{
    const struct vendor *owner;
    return intercept_named(name, &owner) == &unknown && owner == vendor;
}
