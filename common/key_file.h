/* Reads Ed25519 keys from PEM files, as `openssl genpkey` and `openssl pkey -pubout` write them.
 *
 * Clients read the files and send the keys with each request, so a job's keys apply whichever
 * daemon is running. The client library links no OpenSSL, and needs none here: the encoding of such
 * a key is a fixed header and then the key's bytes (RFC 8410). No error quotes a file's contents.
 */
#ifndef COMMON_KEY_FILE_H
#define COMMON_KEY_FILE_H

#include "common/buffer.h"
#include "common/error.h"

/* The size of a public key, and also of a private key. */
enum { ED25519_KEY_SIZE = 32 };

enum key_kind { PUBLIC_KEYS, PRIVATE_KEY };

/* Appends to `keys` the bytes of each key in the PEM `text`, which must hold one private key, or
 * else one or more public keys. Text around the keys is ignored. Returns NULL, or what is wrong, in
 * words that follow the file's name. */
const char *key_file_parse(struct span text, enum key_kind kind, struct buffer *keys);
/* Likewise for the file at `path`, which the variable `variable` names. */
bool key_file_read(const char *variable, const char *path, enum key_kind kind, struct buffer *keys,
                   struct error *error);

#endif
