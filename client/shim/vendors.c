#include "client/shim/vendors.h"

#include "client/shim/getters.h"
#include "client/shim/intercepts.h"

const struct vendor *const vendors[COMPILER_COUNT] = {
#define X(NAME, name) [COMPILER_##NAME] = &name##_vendor,
    LIBRARY_COMPILERS(X)
#undef X
};

const struct intercept *vendors_find_intercept(const char *name, const struct vendor **vendor)
{
    static const struct intercept of_later_release = {"", handle_unknown, 0};
    for (size_t i = 0; i < COUNT_OF(vendors); i++) {
        if (!vendors[i])
            continue;
        *vendor = vendors[i];
        const struct intercept *known = intercept_find(vendors[i], name);
        if (known)
            return known;
        if (intercept_is_unknown(vendors[i], name))
            return &of_later_release;
    }
    return NULL;
}
