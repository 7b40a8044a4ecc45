/* Preloaded, shows the file other.h in place of each file h.h, as a file system in a library
 * would. */
#include <dlfcn.h>
#include <string.h>

static const char *shown(const char *path)
{
    const char *slash = strrchr(path, '/');
    if (strcmp(slash ? slash + 1 : path, "h.h") == 0)
        return "other.h";
    return path;
}

/* No header declares these functions here, so each can pass on its arguments as they are. */
#define REDIRECT(name)                                    \
    long name(const char *path, long second, long third); \
    long name(const char *path, long second, long third)  \
    {                                                     \
        long (*real)(const char *, long, long);           \
        *(void **)&real = dlsym(RTLD_NEXT, #name);        \
        return real(shown(path), second, third);          \
    }

REDIRECT(open)
REDIRECT(open64)
