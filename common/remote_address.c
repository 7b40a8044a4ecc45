#include "common/remote_address.h"

static const struct address_form *const forms[] = {
#define X(name) &name##_address,
    SHARED_STORES(X)
#undef X
};

size_t remote_address_kind(struct span url)
{
    struct span scheme = span_cut(&url, ':');
    if (!span_starts(url, span_of("//")))
        return SHARED_STORE_COUNT;
    for (size_t kind = 0; kind < SHARED_STORE_COUNT; kind++)
        for (const char *const *known = forms[kind]->schemes; *known; known++)
            if (span_is(scheme, *known))
                return kind;
    return SHARED_STORE_COUNT;
}

/* Sets `error` to list every known scheme and syntax, and returns false. */
static bool refuse_scheme(const char *variable, struct error *error)
{
    error_set(error, ERROR_INVALID, "%s does not start with %s://", variable, forms[0]->schemes[0]);
    for (size_t kind = 1; kind < SHARED_STORE_COUNT; kind++)
        error_set(error, ERROR_INVALID, "%s or %s://", error->text, forms[kind]->schemes[0]);
    error_set(error, ERROR_INVALID, "%s; expected %s", error->text, forms[0]->syntax);
    for (size_t kind = 1; kind < SHARED_STORE_COUNT; kind++)
        error_set(error, ERROR_INVALID, "%s or %s", error->text, forms[kind]->syntax);
    return false;
}

bool store_address_check(const char *variable, struct span url, struct error *error)
{
    size_t kind = remote_address_kind(url);
    if (kind == SHARED_STORE_COUNT)
        return refuse_scheme(variable, error);
    const char *fault = forms[kind]->find_fault(url);
    if (fault)
        return error_set(error, ERROR_INVALID, "%s %s; expected %s", variable, fault,
                         forms[kind]->syntax);
    return true;
}

bool remote_address_check(struct span url, struct error *error)
{
    return store_address_check("WARMJIT_REMOTE", url, error);
}

bool store_address_complete(const char *variable, struct span url, struct buffer *address,
                            struct error *error)
{
    if (!url.size)
        return true;
    size_t kind = remote_address_kind(url);
    buffer_append(address, url.data, url.size);
    if (kind != SHARED_STORE_COUNT && forms[kind]->append_variables)
        forms[kind]->append_variables(address);
    if (address->failed)
        return error_set(error, ERROR_SERVICE, "out of memory");
    return store_address_check(variable, buffer_span(address), error);
}
