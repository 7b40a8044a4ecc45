/* What dlsym() hands out. Each thunk stands for one function of one library, so two releases in a
 * process stay apart, and a function that the shim has never heard of can be intercepted too. */
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "client/shim/shim.h"
#include "common/handoff.h"

enum { THUNK_COUNT = 256 };

struct binding {
    any_function *real;
    const struct vendor *vendor;
    const struct intercept *intercept;
    char name[];
};

static _Atomic(struct binding *) bindings[THUNK_COUNT];

static intptr_t enter(size_t index, struct intercepted_call call)
{
    const struct binding *binding = bindings[index];
    call.name = binding->name;
    call.vendor = binding->vendor;
    call.intercept = binding->intercept;
    call.real = binding->real;
    return call.intercept->handle(&call);
}

#define FOUR(X, n) X(n##0) X(n##1) X(n##2) X(n##3)
#define SIXTEEN(X, n) FOUR(X, n##0) FOUR(X, n##1) FOUR(X, n##2) FOUR(X, n##3)
#define SIXTY_FOUR(X, n) SIXTEEN(X, n##0) SIXTEEN(X, n##1) SIXTEEN(X, n##2) SIXTEEN(X, n##3)
#define ALL(X) SIXTY_FOUR(X, 0) SIXTY_FOUR(X, 1) SIXTY_FOUR(X, 2) SIXTY_FOUR(X, 3)

#define INDEX(n) INDEX_##n,
#define THUNK(n)                                                                          \
    static intptr_t thunk_##n(ANY_PARAMETERS)                                             \
    {                                                                                     \
        return enter(INDEX_##n, (struct intercepted_call){.arguments = {ANY_ARGUMENTS}}); \
    }
#define ADDRESS(n) thunk_##n,

enum { ALL(INDEX) };
ALL(THUNK)
static any_function *const thunks[THUNK_COUNT] = {ALL(ADDRESS)};

/* If there are none left, the program gets the real function. */
static any_function *thunk_for(any_function *real, const char *name)
{
    struct binding *fresh = malloc(sizeof *fresh + strlen(name) + 1);
    if (!fresh)
        return real;
    fresh->real = real;
    fresh->intercept = intercept_named(name, &fresh->vendor);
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
    return index < THUNK_COUNT ? thunks[index] : real;
}

void *intercept_dlsym(void *handle, const char *name, const void *caller)
{
    void *found = next_dlsym(handle, name);
    any_function *real = __extension__(any_function *) found;
    /* A program that probes for a compiler must not find the shim's exports in its place. */
    if (is_in_shim(found) || (!found && handle == RTLD_DEFAULT))
        real = real_function(name, caller);
    if (!real)
        return NULL;
    dlerror(); /* of the lookups that failed on the way */
    return __extension__(void *) thunk_for(real, name);
}
