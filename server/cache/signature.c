#include "server/cache/signature.h"

#include <assert.h>
#include <openssl/err.h>
#include <openssl/evp.h>

#include "server/base/crypto.h"

struct signed_text {
    char context[sizeof SIGNATURE_CONTEXT];
    struct digest seal;
};

static struct signed_text text_for(const struct entry *entry)
{
    return (struct signed_text){SIGNATURE_CONTEXT, entry_seal(&entry->id, entry->result)};
}

static void clean_up(EVP_MD_CTX *context, EVP_PKEY *key)
{
    EVP_MD_CTX_free(context);
    EVP_PKEY_free(key);
    ERR_clear_error(); /* or libcurl, on the same thread, might take an error for its own */
}

bool signature_make(const struct entry *entry, struct span private_key, struct signature *signature,
                    struct error *error)
{
    assert(private_key.size == ED25519_KEY_SIZE);
    const struct signed_text text = text_for(entry);
    crypto_prepare();
    EVP_PKEY *key = EVP_PKEY_new_raw_private_key(
        EVP_PKEY_ED25519, NULL, (const unsigned char *)private_key.data, private_key.size);
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    size_t signer_size = sizeof signature->signer;
    size_t proof_size = sizeof signature->proof;
    bool ok = key && context &&
              EVP_PKEY_get_raw_public_key(key, signature->signer, &signer_size) == 1 &&
              EVP_DigestSignInit(context, NULL, NULL, NULL, key) == 1 &&
              EVP_DigestSign(context, signature->proof, &proof_size, (const unsigned char *)&text,
                             sizeof text) == 1;
    clean_up(context, key);
    if (!ok)
        return error_set(error, ERROR_SERVICE, "this system's OpenSSL cannot sign with Ed25519");
    return true;
}

static bool is_genuine(const struct entry *entry, const struct signature *signature)
{
    const struct signed_text text = text_for(entry);
    crypto_prepare();
    EVP_PKEY *key = EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, NULL, signature->signer,
                                                sizeof signature->signer);
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool ok = key && context && EVP_DigestVerifyInit(context, NULL, NULL, NULL, key) == 1 &&
              EVP_DigestVerify(context, signature->proof, sizeof signature->proof,
                               (const unsigned char *)&text, sizeof text) == 1;
    clean_up(context, key);
    return ok;
}

void signature_check(struct encoded_entry *encoded)
{
    struct provenance *provenance = &encoded->provenance;
    struct span carried = encoded->entry.signature;
    if (provenance->signed_as != UNSIGNED || !carried.size)
        return;
    provenance->signed_as = FALSELY_SIGNED;
    if (carried.size != sizeof provenance->signature)
        return;
    memcpy(&provenance->signature, carried.data, carried.size);
    if (is_genuine(&encoded->entry, &provenance->signature))
        provenance->signed_as = TRULY_SIGNED;
}

const char *signature_objection(const struct provenance *provenance, struct span trusted_keys)
{
    if (!trusted_keys.size || origin_is_own(provenance->origin))
        return NULL;
    if (provenance->signed_as == FALSELY_SIGNED)
        return "does not match its signature";
    if (provenance->signed_as != TRULY_SIGNED)
        return "is not signed, and WARMJIT_TRUSTED_KEYS is set";
    for (; trusted_keys.size >= ED25519_KEY_SIZE;
         trusted_keys = span_from(trusted_keys, ED25519_KEY_SIZE))
        if (memcmp(trusted_keys.data, provenance->signature.signer, ED25519_KEY_SIZE) == 0)
            return NULL;
    return "is signed by a key that is not in WARMJIT_TRUSTED_KEYS";
}
