#include "client/shim/stub/own_path.h"

#include <stdlib.h>

#include "common/loaded.h"

static char *anchored_path;

static const char *stub_path(void)
{
    struct loaded stub;
    if (anchored_path)
        return anchored_path;
    if (!loaded_at(&anchored_path, &stub))
        return "";
    return stub.path;
}

void own_path_anchor(void)
{
    char real[PATH_MAX];
    const char *given = stub_path();
    if (given[0] != '/' && realpath(given, real))
        anchored_path = strdup(real);
}

bool own_path_beside(const char *name, char path[PATH_MAX])
{
    if (!realpath(stub_path(), path))
        return false;
    char *file_name = strrchr(path, '/') + 1;
    size_t size = strlen(name) + 1;
    if ((size_t)(file_name - path) + size > PATH_MAX)
        return false;
    memcpy(file_name, name, size);
    return true;
}
