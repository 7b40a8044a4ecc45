#include "server/cache/keyring.h"

#include "server/base/alloc.h"

static struct buffer copy_of(struct span keys)
{
    struct buffer copy = {0};
    if (keys.size)
        buffer_append(&copy, keys.data, keys.size);
    if (copy.failed)
        out_of_memory();
    return copy;
}

struct keyring keyring_of(const struct sharing *sharing)
{
    return (struct keyring){copy_of(sharing->trusted_keys), copy_of(sharing->signing_key)};
}

void keyring_free(struct keyring *keyring)
{
    buffer_free(&keyring->trusted_keys);
    buffer_free(&keyring->signing_key);
}
