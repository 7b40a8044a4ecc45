/* Gets OpenSSL ready for its EVP calls, which read a configuration file on first use. */
#ifndef SERVER_BASE_CRYPTO_H
#define SERVER_BASE_CRYPTO_H

#include <openssl/crypto.h>

/* Call before any such call, on any thread. The system's OpenSSL keeps its configuration. But a
 * copy that is linked in would look for the file at a path of the machine that built the copy,
 * which on this machine may be anyone's to create, and the file can name code to load. */
static inline void crypto_prepare(void)
{
#ifdef WARMJIT_STATIC_CRYPTO
    OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, NULL);
#endif
}

#endif
