#include "client/shim/intercepts.h"

#include <ctype.h>

/* A function with one of these words in its name takes no handle, or gives the same answer whether
 * or not the handle has been compiled. */
static const char *const harmless_words[] = {"Version", "ErrorString", "SupportedArchs", "PCH",
                                             "BundledHeaders"};

/* Returns `name` without its version, or no span if `name` is no public function of the vendor. */
static struct span unversioned_name(const struct vendor *vendor, const char *name)
{
    struct span plain = span_of(name);
    if (vendor->has_versioned_names && span_starts(plain, span_of("__"))) {
        struct span version = span_from(plain, strlen("__"));
        plain = span_cut(&version, '_');
        if (!version.size)
            return (struct span){0};
    }
    struct span prefix = span_of(vendor->prefix);
    if (plain.size > prefix.size && span_starts(plain, prefix) &&
        isupper((unsigned char)plain.data[prefix.size]))
        return plain;
    return (struct span){0};
}

const struct intercept *intercept_find(const struct vendor *vendor, const char *name)
{
    struct span plain = unversioned_name(vendor, name);
    if (!plain.data)
        return NULL;
    for (const struct intercept *known = vendor->intercepts; known->name; known++)
        if (span_is(plain, known->name))
            return known;
    return NULL;
}

bool intercept_is_unknown(const struct vendor *vendor, const char *name)
{
    struct span plain = unversioned_name(vendor, name);
    if (!plain.data || intercept_find(vendor, name))
        return false;
    for (size_t i = 0; i < COUNT_OF(harmless_words); i++)
        if (span_contains(plain, harmless_words[i]))
            return false;
    return true;
}
