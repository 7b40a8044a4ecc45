#include "client/lib/file_layer.h"

#include <fcntl.h>

#include "common/loaded.h"
#include "common/paths.h"

/* Sanitizers, profilers, and accelerators that serve the same files faster. */
static bool is_transparent(struct span name)
{
    static const char *const parts[] = {"libasan.",   "libtsan.",          "libclang_rt.",
                                        "libdarshan", "libToolsInjection", "libTAU",
                                        "libioil.",   "libspindle"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (span_contains(name, parts[i]))
            return true;
    return false;
}

bool file_layer_check(struct error *error)
{
    struct loaded library;
    /* The main program has no path. An address there is a sanitizer's, or just a stub for libc. */
    if (!loaded_at(__extension__(const void *) open, &library) || !library.path[0] ||
        loaded_is_libc(&library))
        return true;
    struct span name = path_base(span_of(library.path));
    if (is_transparent(name))
        return true;
    return error_set(error, ERROR_HANDBACK, "%.*s replaces open(), and may show it other files",
                     SPAN_ARG(name));
}
