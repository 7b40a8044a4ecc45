/* dlsym(), for the programs that load a compiler themselves.
 *
 * The real one learns who is asking from its return address, so every lookup that is not ours must
 * be passed on by a jump, or RTLD_NEXT would mean "after the shim". The build compiles this file so
 * that it is. A sanitizer's runtime comes here before most of libc is safe to call.
 *
 * Layers that share a GPU wrap dlsym() too. One that is loaded after the shim gets every lookup
 * from it. One that is loaded before asks dlvsym() for the real dlsym(), and is given the shim's.
 */
#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <stddef.h>

#include "client/shim/vendor.h"

typedef void *lookup(void *handle, const char *name);
typedef void *versioned_lookup(void *handle, const char *name, const char *version);

static bool is_same(const char *a, const char *b)
{
    while (*a && *a == *b)
        a++, b++;
    return *a == *b;
}

static const struct link_map *library_at(const void *address)
{
    Dl_info info;
    void *library = NULL;
    dladdr1(address, &info, &library, RTLD_DL_LINKMAP);
    return library;
}

/* The shim defines both functions by which one would ask for glibc's own. They are in the library
 * that has dladdr1(), so it reads their addresses from that library's symbols. */
__attribute__((noinline)) static uintptr_t find_in_glibc(const char *name)
{
    const struct link_map *glibc = library_at(__extension__(const void *) dladdr1);
    const ElfW(Sym) *symbol = NULL;
    const char *strings = NULL;
    for (const ElfW(Dyn) *intercept = glibc->l_ld; intercept->d_tag != DT_NULL; intercept++) {
        const void *table =
            (const void *)intercept->d_un.d_ptr; /* NOLINT(performance-no-int-to-ptr) */
        if (intercept->d_tag == DT_SYMTAB)
            symbol = table;
        else if (intercept->d_tag == DT_STRTAB)
            strings = table;
    }
    if (!symbol || !strings)
        __builtin_trap();
    while (symbol->st_shndx == SHN_UNDEF || !is_same(strings + symbol->st_name, name))
        symbol++;
    return glibc->l_addr + symbol->st_value;
}

void *real_dlsym(void *handle, const char *name)
{
    static _Atomic(lookup *) real;
    if (!real)
        real = (lookup *)find_in_glibc("dlsym"); /* NOLINT(performance-no-int-to-ptr) */
    void *volatile found = real(handle, name);   /* not a jump: here the shim is who is asking */
    return found;
}

/* glibc's, or that of a layer in between. */
__attribute__((noinline)) static lookup *find_next(void)
{
    static _Atomic(lookup *) next;
    if (!next)
        next = __extension__(lookup *) real_dlsym(RTLD_NEXT, "dlsym");
    return next;
}

void *next_dlsym(void *handle, const char *name)
{
    void *volatile found = find_next()(handle, name);
    return found;
}

static bool may_be_ours(const char *name)
{
    name += name[0] == '_' && name[1] == '_' ? 2 : 0;
    for (size_t i = 0; i < COMPILER_COUNT; i++)
        if (vendors[i] && name[0] == vendors[i]->prefix[0] && name[1] == vendors[i]->prefix[1])
            return true;
    return false;
}

static void *shim_dlsym(void *restrict handle, const char *restrict name)
{
    if (handle != RTLD_NEXT && may_be_ours(name) && is_intercepted(name))
        return intercept_dlsym(handle, name, __builtin_return_address(0));
    return find_next()(handle, name);
}

__attribute__((visibility("default"), alias("shim_dlsym"))) void *dlsym(void *restrict handle,
                                                                        const char *restrict name);

__attribute__((noinline)) static bool is_loaded_before_shim(const void *caller)
{
    const struct link_map *shim = library_at(__extension__(const void *) shim_dlsym);
    const struct link_map *library = library_at(caller);
    while (library && library != shim)
        library = library->l_next;
    return library;
}

__attribute__((visibility("default"))) void *
dlvsym(void *restrict handle, const char *restrict name, const char *restrict version)
{
    static _Atomic(versioned_lookup *) real;
    if (is_same(name, "dlsym") && is_loaded_before_shim(__builtin_return_address(0)))
        return __extension__(void *) shim_dlsym;
    if (!real)
        real = (versioned_lookup *)find_in_glibc("dlvsym"); /* NOLINT(performance-no-int-to-ptr) */
    return real(handle, name, version);
}
