#include "server/share/s3/authorization.h"

#include <time.h>

#include "server/base/alloc.h"
#include "server/base/digest.h"

/* These follow digest.h, which chooses the version of OpenSSL's interface. */
#include <openssl/hmac.h>

#include "server/base/crypto.h"

#define ALGORITHM "AWS4-HMAC-SHA256"

void s3_escape(struct buffer *out, struct span text, enum s3_url_part part)
{
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        bool is_plain = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
                        (c >= '0' && c <= '9') || c == '-' || c == '.' || c == '_' || c == '~';
        if (is_plain || (c == '/' && part == S3_PATH))
            buffer_append(out, &c, 1);
        else
            buffer_printf(out, "%%%02X", (unsigned char)c);
    }
}

static struct digest keyed_digest(struct span key, struct span text)
{
    struct digest digest = {0};
    crypto_prepare();
    HMAC(EVP_sha256(), key.data, (int)key.size, (const unsigned char *)text.data, text.size,
         digest.bytes, NULL);
    return digest;
}

/* The key for a scope is the secret, hashed with each part of "DAY/REGION/s3/aws4_request". */
static struct digest key_for_scope(struct span secret, struct span scope)
{
    char *first = xformat("AWS4%.*s", SPAN_ARG(secret));
    struct digest key = keyed_digest(span_of(first), span_cut(&scope, '/'));
    while (scope.size)
        key = keyed_digest(digest_span(&key), span_cut(&scope, '/'));
    free(first);
    return key;
}

/* The headers that a signature covers, in each form that is needed. Add them in order of name. */
struct covered_headers {
    struct buffer *sent;
    struct buffer lines;
    struct buffer names;
};

static void cover(struct covered_headers *covered, const char *name, struct span value)
{
    buffer_printf(covered->sent, "%s: %.*s%c", name, SPAN_ARG(value), '\0');
    buffer_printf(&covered->lines, "%s:%.*s\n", name, SPAN_ARG(value));
    if (covered->names.size)
        buffer_printf(&covered->names, ";");
    buffer_printf(&covered->names, "%s", name);
}

static void sign(const struct signed_parts *request, const struct s3_credentials *credentials,
                 struct covered_headers *covered)
{
    char stamp[sizeof "20000101T000000Z"] = "";
    struct tm calendar;
    strftime(stamp, sizeof stamp, "%Y%m%dT%H%M%SZ", gmtime_r(&(time_t){request->time}, &calendar));
    struct digest digest = digest_of(request->body);
    struct digest_text body = digest_hex(&digest);
    cover(covered, "x-amz-content-sha256", span_of(body.text));
    cover(covered, "x-amz-date", span_of(stamp));
    if (credentials->token.size)
        cover(covered, "x-amz-security-token", credentials->token);

    const char *names = xspan(&covered->names).data;
    char *canonical =
        xformat("%s\n%.*s\n%.*s\n%s\n%s\n%s", request->method, SPAN_ARG(request->path),
                SPAN_ARG(request->query), xspan(&covered->lines).data, names, body.text);
    digest = digest_of(span_of(canonical));
    char *scope = xformat("%.8s/%s/s3/aws4_request", stamp, request->region);
    char *statement = xformat(ALGORITHM "\n%s\n%s\n%s", stamp, scope, digest_hex(&digest).text);
    struct digest key = key_for_scope(credentials->secret, span_of(scope));
    digest = keyed_digest(digest_span(&key), span_of(statement));
    buffer_printf(covered->sent,
                  "authorization: " ALGORITHM
                  " Credential=%.*s/%s, SignedHeaders=%s, Signature=%s%c",
                  SPAN_ARG(credentials->key_id), scope, names, digest_hex(&digest).text, '\0');
    free(canonical);
    free(scope);
    free(statement);
}

void s3_authorize(const struct signed_parts *request, const struct s3_credentials *credentials,
                  struct buffer *headers)
{
    struct covered_headers covered = {.sent = headers};
    cover(&covered, "host", request->host);
    if (credentials->key_id.size)
        sign(request, credentials, &covered);
    buffer_free(&covered.lines);
    buffer_free(&covered.names);
}
