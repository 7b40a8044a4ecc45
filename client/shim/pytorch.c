/* Turns off PyTorch's kernel cache in this process alone.
 *
 * PyTorch has no switch but the variable USE_PYTORCH_KERNEL_CACHE, which its C++ code reads at the
 * first compile. Child processes would inherit the variable if it were set. So PyTorch's libraries,
 * and no others, are made to call a getenv() that answers for that variable. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "client/shim/frameworks.h"
#include "common/loaded.h"

/* Called by client/startup/warmjit_frameworks.py once PyTorch's libraries are loaded. */
EXPORT void warmjitAdjustPyTorch(void);

static char *pytorch_getenv(const char *name)
{
    static char off[] = "0";
    char *value = getenv(name);
    if (value || strcmp(name, "USE_PYTORCH_KERNEL_CACHE") != 0)
        return value;
    const char *compiler = "nvrtc";
    if (loaded_named("libtorch_hip.so", &(struct loaded){0}))
        compiler = "hiprtc";
    if (warmjitServes(compiler))
        return off;
    return NULL;
}

/* Whether the loader has made `page` read-only after relocating `library`. The loader rounds both
 * ends of that range down to a page. */
static bool is_sealed(const struct loaded *library, uintptr_t page, uintptr_t page_size)
{
    for (size_t i = 0; i < library->segment_count; i++) {
        const ElfW(Phdr) *segment = &library->segments[i];
        uintptr_t start = library->base + segment->p_vaddr;
        if (segment->p_type == PT_GNU_RELRO)
            return page + page_size > start && page + page_size <= start + segment->p_memsz;
    }
    return false;
}

static void redirect_slot(const struct loaded *library, void **slot)
{
    uintptr_t page_size = (uintptr_t)sysconf(_SC_PAGESIZE);
    char *page = (char *)slot - (uintptr_t)slot % page_size;
    if (mprotect(page, page_size, PROT_READ | PROT_WRITE) != 0)
        return;
    *slot = __extension__(void *) pytorch_getenv;
    if (is_sealed(library, (uintptr_t)page, page_size))
        mprotect(page, page_size, PROT_READ);
}

void warmjitAdjustPyTorch(void)
{
    /* Older releases call getenv() from the GPU's library, and newer ones through libc10. */
    static const char *const names[] = {"libc10.so", "libtorch_cuda.so", "libtorch_hip.so"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct loaded library;
        if (loaded_named(names[i], &library))
            loaded_visit_slots(&library, "getenv", redirect_slot);
    }
}
