#include "client/shim/real_dlsym.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stddef.h>

/* Clang's no_sanitize still instruments calls and atomics for ThreadSanitizer. */
#if __has_attribute(disable_sanitizer_instrumentation)
#define UNSANITIZED \
    __attribute__((no_sanitize("address", "undefined"), disable_sanitizer_instrumentation))
#else
#define UNSANITIZED __attribute__((no_sanitize("address", "thread", "undefined")))
#endif

UNSANITIZED bool symbol_names_equal(const char *a, const char *b)
{
    while (*a && *a == *b) {
        a++;
        b++;
    }
    return *a == *b;
}

UNSANITIZED const struct link_map *link_map_at(const void *address)
{
    Dl_info info;
    void *library = NULL;
    dladdr1(address, &info, &library, RTLD_DL_LINKMAP);
    return library;
}

/* Returns the address of glibc's dlsym() or dlvsym(). The shim hides both of the functions that
 * could look the address up, so this reads the symbol table of the library that has dladdr1(). */
UNSANITIZED static uintptr_t find_in_glibc(const char *name)
{
    const struct link_map *glibc = link_map_at(__extension__(const void *) dladdr1);
    const ElfW(Sym) *symbol = NULL;
    const char *strings = NULL;
    for (const ElfW(Dyn) *entry = glibc->l_ld; entry->d_tag != DT_NULL; entry++) {
        const void *table = (const void *)entry->d_un.d_ptr; /* NOLINT(performance-no-int-to-ptr) */
        if (entry->d_tag == DT_SYMTAB)
            symbol = table;
        else if (entry->d_tag == DT_STRTAB)
            strings = table;
    }
    if (!symbol || !strings)
        __builtin_trap();
    while (symbol->st_shndx == SHN_UNDEF || !symbol_names_equal(strings + symbol->st_name, name))
        symbol++;
    return glibc->l_addr + symbol->st_value;
}

UNSANITIZED void *real_dlsym(void *handle, const char *name)
{
    static _Atomic(dlsym_function *) real;
    if (!real)
        real = (dlsym_function *)find_in_glibc("dlsym"); /* NOLINT(performance-no-int-to-ptr) */
    /* The volatile prevents a tail call, which would hide that the shim is the caller. */
    void *volatile found = real(handle, name);
    return found;
}

UNSANITIZED dlsym_function *next_dlsym_function(void)
{
    static _Atomic(dlsym_function *) next;
    if (!next)
        next = __extension__(dlsym_function *) real_dlsym(RTLD_NEXT, "dlsym");
    return next;
}

UNSANITIZED void *next_dlsym(void *handle, const char *name)
{
    void *volatile found = next_dlsym_function()(handle, name);
    return found;
}

UNSANITIZED dlvsym_function *real_dlvsym_function(void)
{
    static _Atomic(dlvsym_function *) real;
    if (!real)
        real = (dlvsym_function *)find_in_glibc("dlvsym"); /* NOLINT(performance-no-int-to-ptr) */
    return real;
}
