#include "client/shim/thunks.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "client/shim/vendors.h"
#include "common/handoff.h"

enum { THUNK_COUNT = 256 };

/* What a thunk stands for. A binding is set once and never freed, so no lock is needed. */
struct binding {
    any_function *real;
    const struct vendor *vendor;
    const struct intercept *intercept;
    char name[];
};

static _Atomic(struct binding *) bindings[THUNK_COUNT];

static intptr_t enter_thunk(size_t index, struct intercepted_call call)
{
    const struct binding *binding = bindings[index];
    call.name = binding->name;
    call.vendor = binding->vendor;
    call.intercept = binding->intercept;
    call.real = binding->real;
    return call.intercept->handle(&call);
}

/* C cannot create functions at run time, so ALL() defines THUNK_COUNT thunks in advance. */
#define FOUR(X, n) X(n##0) X(n##1) X(n##2) X(n##3)
#define SIXTEEN(X, n) FOUR(X, n##0) FOUR(X, n##1) FOUR(X, n##2) FOUR(X, n##3)
#define SIXTY_FOUR(X, n) SIXTEEN(X, n##0) SIXTEEN(X, n##1) SIXTEEN(X, n##2) SIXTEEN(X, n##3)
#define ALL(X) SIXTY_FOUR(X, 0) SIXTY_FOUR(X, 1) SIXTY_FOUR(X, 2) SIXTY_FOUR(X, 3)

#define INDEX(n) INDEX_##n,
#define THUNK(n)                                                                                \
    static intptr_t thunk_##n(ANY_PARAMETERS)                                                   \
    {                                                                                           \
        return enter_thunk(INDEX_##n, (struct intercepted_call){.arguments = {ANY_ARGUMENTS}}); \
    }
#define ADDRESS(n) thunk_##n,

enum { ALL(INDEX) };
ALL(THUNK)
static any_function *const thunks[THUNK_COUNT] = {ALL(ADDRESS)};

any_function *thunk_for(any_function *real, const char *name)
{
    struct binding *fresh = malloc(sizeof *fresh + strlen(name) + 1);
    if (!fresh)
        return real;
    fresh->real = real;
    fresh->intercept = vendors_find_intercept(name, &fresh->vendor);
    strcpy(fresh->name, name);
    size_t index = 0;
    for (; index < THUNK_COUNT; index++) {
        struct binding *bound = NULL;
        handoff_before_store(&bindings[index]);
        if (atomic_compare_exchange_strong(&bindings[index], &bound, fresh))
            return thunks[index];
        handoff_after_load(&bindings[index]);
        if (bound->real == real && strcmp(bound->name, name) == 0)
            break;
    }
    free(fresh);
    if (index == THUNK_COUNT)
        return real;
    return thunks[index];
}
