/* Signatures of entries, and the rule for which entries a request may be served.
 *
 * A signature is Ed25519, over SIGNATURE_CONTEXT with its NUL and then entry_seal() of the result.
 * So the signature covers the key, the manifest and the result. It travels with the signer's public
 * key, which lets admission check the signature once, for all later requests whichever keys they
 * trust. A hit then only compares that public key with the request's. Safe on any thread. */
#ifndef SERVER_CACHE_SIGNATURE_H
#define SERVER_CACHE_SIGNATURE_H

#include "common/error.h"
#include "server/cache/entry.h"

#define SIGNATURE_CONTEXT "warmjit entry 1"

/* Signs `entry` with `private_key`, which has ED25519_KEY_SIZE bytes. Fails only if OpenSSL has no
 * Ed25519, as in FIPS mode. */
bool signature_make(const struct entry *entry, struct span private_key, struct signature *signature,
                    struct error *error);
/* Checks the signature that the opened entry `encoded` carries, and notes the outcome in
 * `encoded->provenance`. Does nothing if that has been done. */
void signature_check(struct encoded_entry *encoded);

/* Returns NULL if an entry may be served to a request that trusts `trusted_keys`, which is empty or
 * has ED25519_KEY_SIZE bytes for each key. Otherwise returns why not, as a constant text that
 * follows the words "the entry". */
const char *signature_objection(const struct provenance *provenance, struct span trusted_keys);

#endif
