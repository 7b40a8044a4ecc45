/* Finding the real function behind one of the shim's. */
#include <dlfcn.h>
#include <link.h>

#include "client/shim/shim.h"

/* Not dladdr(), which goes on to search the library's symbols. */
struct owner {
    uintptr_t address;
    const char *file;
};

static int find_owner(struct dl_phdr_info *library, size_t size, void *context)
{
    (void)size;
    struct owner *owner = context;
    for (size_t i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            owner->address - library->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            owner->file = library->dlpi_name;
    }
    return owner->file != NULL;
}

static const char *file_of(const void *address)
{
    struct owner owner = {(uintptr_t)address, NULL};
    dl_iterate_phdr(find_owner, &owner);
    return owner.file;
}

bool is_in_shim(const void *address)
{
    static const char anchor;
    return address && file_of(address) == file_of(&anchor);
}

/* The caller's own dependencies come first, since a library loaded with RTLD_LOCAL, as Python's
 * modules are, is in no global scope. But if the caller is another preload, it has been passed
 * through already. */
any_function *real_function(const char *name, const void *caller)
{
    const char *file = file_of(caller);
    void *library = file && *file ? dlopen(file, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *found = library ? real_dlsym(library, name) : NULL;
    if (library)
        dlclose(library);
    if (!found || is_in_shim(found) || found == real_dlsym(RTLD_DEFAULT, name))
        found = real_dlsym(RTLD_NEXT, name);
    return __extension__(any_function *) found;
}
