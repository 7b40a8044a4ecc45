#include "client/shim/real_dlsym.h"

#include <stdatomic.h>
#include <stddef.h>

#include "common/loaded.h"

bool symbol_names_equal(const char *a, const char *b)
{
    while (*a && *a == *b) {
        a++;
        b++;
    }
    return *a == *b;
}

const struct link_map *link_map_at(const void *address)
{
    Dl_info info;
    void *library = NULL;
    if (dladdr1)
        dladdr1(address, &info, &library, RTLD_DL_LINKMAP);
    return library;
}

/* Finds the part of glibc that has dlsym(). If the program does not link libdl, the caller of
 * dlsym() is a module that glibc has loaded, such as an NSS module, and that module links libdl. */
static void find_glibc(struct loaded *glibc)
{
    const struct link_map *map = link_map_at(__extension__(const void *) dladdr1);
    if (map) {
        glibc->base = map->l_addr;
        glibc->dynamic = map->l_ld;
    } else if (!loaded_named("libdl.so.2", glibc)) {
        __builtin_trap();
    }
}

/* Returns the address of glibc's dlsym() or dlvsym(). The shim hides both of the functions that
 * could look the address up, so this reads glibc's symbol table. */
static uintptr_t find_in_glibc(const char *name)
{
    struct loaded glibc;
    find_glibc(&glibc);
    const ElfW(Sym) *symbol = NULL;
    const char *strings = NULL;
    for (const ElfW(Dyn) *entry = glibc.dynamic; entry->d_tag != DT_NULL; entry++) {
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
    return glibc.base + symbol->st_value;
}

static dlsym_function *real_dlsym_function(void)
{
    static _Atomic(dlsym_function *) real;
    if (!real)
        real = (dlsym_function *)find_in_glibc("dlsym"); /* NOLINT(performance-no-int-to-ptr) */
    return real;
}

void *real_dlsym(void *handle, const char *name)
{
    /* The volatile prevents a tail call, which would hide that the shim is the caller. */
    void *volatile found = real_dlsym_function()(handle, name);
    return found;
}

dlsym_function *next_dlsym_function(void)
{
    static _Atomic(dlsym_function *) next;
    if (!next)
        next = __extension__(dlsym_function *) real_dlsym(RTLD_NEXT, "dlsym");
    if (!next) /* libdl is not in the global scope */
        next = real_dlsym_function();
    return next;
}

void *next_dlsym(void *handle, const char *name)
{
    void *volatile found = next_dlsym_function()(handle, name);
    return found;
}

dlvsym_function *real_dlvsym_function(void)
{
    static _Atomic(dlvsym_function *) real;
    if (!real)
        real = (dlvsym_function *)find_in_glibc("dlvsym"); /* NOLINT(performance-no-int-to-ptr) */
    return real;
}
