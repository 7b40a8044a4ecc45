#include "server/base/digest.h"

#include <endian.h>

void hasher_begin(struct hasher *hasher)
{
    SHA256_Init(&hasher->context);
}

void hasher_add(struct hasher *hasher, struct span bytes)
{
    SHA256_Update(&hasher->context, bytes.data, bytes.size);
}

void hasher_field(struct hasher *hasher, char tag, struct span bytes)
{
    char head[1 + sizeof(uint64_t)] = {tag};
    uint64_t length = UINT64_MAX;
    if (bytes.data)
        length = htole64(bytes.size);
    memcpy(head + 1, &length, sizeof length);
    hasher_add(hasher, (struct span){head, sizeof head});
    hasher_add(hasher, bytes);
}

void hasher_list(struct hasher *hasher, char tag, struct spans list)
{
    for (size_t i = 0; i < list.count; i++)
        hasher_field(hasher, tag, list.items[i]);
}

struct digest hasher_end(struct hasher *hasher)
{
    struct digest digest;
    SHA256_Final(digest.bytes, &hasher->context);
    return digest;
}

struct digest digest_of(struct span bytes)
{
    struct hasher hasher;
    hasher_begin(&hasher);
    hasher_add(&hasher, bytes);
    return hasher_end(&hasher);
}

bool digest_read(struct digest *digest, struct span bytes)
{
    if (bytes.size != sizeof digest->bytes)
        return false;
    memcpy(digest->bytes, bytes.data, bytes.size);
    return true;
}

static const char hex_digits[] = "0123456789abcdef";

struct digest_text digest_hex(const struct digest *digest)
{
    struct digest_text hex = {""};
    for (size_t i = 0; i < sizeof digest->bytes; i++) {
        hex.text[2 * i] = hex_digits[digest->bytes[i] >> 4];
        hex.text[2 * i + 1] = hex_digits[digest->bytes[i] & 0xf];
    }
    return hex;
}

bool digest_read_hex(struct digest *digest, const char *text)
{
    size_t length = 2 * sizeof digest->bytes;
    if (strspn(text, hex_digits) != length || text[length])
        return false;
    for (size_t i = 0; i < sizeof digest->bytes; i++)
        digest->bytes[i] = (unsigned char)((strchr(hex_digits, text[2 * i]) - hex_digits) << 4 |
                                           (strchr(hex_digits, text[2 * i + 1]) - hex_digits));
    return true;
}
