/* For builds with AddressSanitizer only. The sanitizer has its own strdup() and C++ operator
 * new, which would take part of the compiler's allocations away from the private heap (heap.h).
 * The replacements here call malloc(), as the ordinary versions do. The operators are defined
 * under their mangled names. */
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#ifdef __SANITIZE_ADDRESS__

#define OPERATOR(type, name, parameters)                         \
    __attribute__((visibility("default"))) type name parameters; \
    type name parameters
/* Defines `name` as an alias of `other`, which ignores any extra arguments that `name` has. */
#define ALSO(name, other) \
    __attribute__((visibility("default"), alias(#other))) __typeof__(other) name;

OPERATOR(void *, _Znwm, (size_t size))
{
    return malloc(size);
}

OPERATOR(void *, _ZnwmSt11align_val_t, (size_t size, size_t alignment))
{
    return memalign(alignment, size);
}

OPERATOR(void, _ZdlPv, (void *block))
{
    free(block);
}

__attribute__((visibility("default"))) char *strdup(const char *text)
{
    char *copy = malloc(strlen(text) + 1);
    if (!copy)
        return NULL;
    return strcpy(copy, text);
}

ALSO(_Znam, _Znwm)
ALSO(_ZnwmRKSt9nothrow_t, _Znwm)
ALSO(_ZnamRKSt9nothrow_t, _Znwm)
ALSO(_ZnamSt11align_val_t, _ZnwmSt11align_val_t)
ALSO(_ZnwmSt11align_val_tRKSt9nothrow_t, _ZnwmSt11align_val_t)
ALSO(_ZnamSt11align_val_tRKSt9nothrow_t, _ZnwmSt11align_val_t)
ALSO(_ZdaPv, _ZdlPv)
ALSO(_ZdlPvm, _ZdlPv)
ALSO(_ZdaPvm, _ZdlPv)
ALSO(_ZdlPvRKSt9nothrow_t, _ZdlPv)
ALSO(_ZdaPvRKSt9nothrow_t, _ZdlPv)
ALSO(_ZdlPvSt11align_val_t, _ZdlPv)
ALSO(_ZdaPvSt11align_val_t, _ZdlPv)
ALSO(_ZdlPvmSt11align_val_t, _ZdlPv)
ALSO(_ZdaPvmSt11align_val_t, _ZdlPv)

#endif
