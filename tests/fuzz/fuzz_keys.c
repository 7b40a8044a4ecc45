/* Fuzzes the reader of PEM key files. */
#include "common/key_file.h"
#include "tests/fuzz/fuzz.h"

static void fuzz(struct span input)
{
    struct buffer public_keys = {0}, private_key = {0};
    bool is_public = !key_file_parse(input, PUBLIC_KEYS, &public_keys);
    bool is_private = !key_file_parse(input, PRIVATE_KEY, &private_key);
    REQUIRE(!(is_public && is_private));
    /* An empty list of trusted keys would turn checking off. */
    REQUIRE(!is_public || (public_keys.size && public_keys.size % ED25519_KEY_SIZE == 0));
    REQUIRE(!is_private || private_key.size == ED25519_KEY_SIZE);
    buffer_free(&public_keys);
    buffer_free(&private_key);
}
