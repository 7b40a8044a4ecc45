#include "server/share/s3/bucket.h"

#include <assert.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/clock.h"
#include "protocol/wire.h"
#include "server/base/alloc.h"
#include "server/share/s3/authorization.h"
#include "server/share/s3/endpoint.h"
#include "server/share/s3/xml.h"

enum { ATTEMPT_LIMIT = 6 };
/* The pause before the first retry is up to this long, and each later pause is twice as long. */
#define FIRST_PAUSE (25 * MILLISECOND)
/* S3 allows a clock to be 15 minutes out, and some other servers allow 5. */
enum { TOLERATED_SKEW_SECONDS = 120 };
/* A page of a listing has at most a thousand names of about a kilobyte. */
enum { DOCUMENT_LIMIT = 16 << 20 };

struct shared_store *bucket_open(struct span url, int64_t timeout)
{
    struct bucket *bucket = NEW(struct bucket);
    struct s3_address *address = &bucket->address;
    const struct span *variables = address->variables;
    bucket->text = xstring(url);
    const char *fault = s3_address_parse(address, span_of(bucket->text));
    assert(!fault);
    bucket->store.name = xstring(address->url);
    if (address->prefix.size)
        bucket->top = xformat("%.*s/1/", SPAN_ARG(address->prefix));
    else
        bucket->top = xformat("1/");
    strcpy(bucket->region, "us-east-1");
    if (variables[S3_REGION].size)
        snprintf(bucket->region, sizeof bucket->region, "%.*s", SPAN_ARG(variables[S3_REGION]));
    struct span proxy = variables[S3_HTTPS_PROXY];
    if (span_starts(variables[S3_ENDPOINT], span_of("http:")))
        proxy = variables[S3_HTTP_PROXY];
    bucket->session = (struct http_session){.ca_bundle = xstring(variables[S3_CA_BUNDLE]),
                                            .proxy = xstring(proxy),
                                            .no_proxy = xstring(variables[S3_NO_PROXY]),
                                            .timeout = timeout};
    return &bucket->store;
}

void bucket_close(struct shared_store *store)
{
    struct bucket *bucket = (struct bucket *)store;
    http_session_close(&bucket->session);
    free(bucket->session.ca_bundle);
    free(bucket->session.proxy);
    free(bucket->session.no_proxy);
    buffer_free(&bucket->credentials.file);
    free(bucket->top);
    free(bucket->text);
    free(store->name);
    free(bucket);
}

struct object_name object_name_in(const struct digest *key, const char *leaf)
{
    struct object_name name;
    snprintf(name.text, sizeof name.text, "%s/%s", digest_hex(key).text, leaf);
    return name;
}

struct object_name object_name_of(const struct entry_id *id)
{
    return object_name_in(&id->key, digest_hex(&id->manifest).text);
}

/* ---- One try. ---- */

/* Returns the request for `call`, whose URL and headers the caller frees. */
static struct http_request make_request(const struct bucket *bucket, struct bucket_call *call)
{
    struct http_request request = {.method = call->method,
                                   .body = call->body,
                                   .reply_limit = DOCUMENT_LIMIT,
                                   .reply = &call->reply};
    s3_bucket_url(&bucket->address, bucket->region, &request.url);
    buffer_printf(&request.url, "/");
    if (call->name.text[0]) {
        s3_escape(&request.url, span_of(bucket->top), S3_PATH);
        buffer_printf(&request.url, "%s", call->name.text);
        request.reply_limit = FRAME_LIMIT;
    }
    const char *host = strstr(xspan(&request.url).data, "//") + 2;
    const char *path = strchr(host, '/');
    const struct signed_parts parts = {.method = call->method,
                                       .host = {host, (size_t)(path - host)},
                                       .path = span_of(path),
                                       .query = call->query,
                                       .body = call->body,
                                       .region = bucket->region,
                                       .time = clock_wall() / SECOND + bucket->clock_lead};
    s3_authorize(&parts, &bucket->credentials, &request.headers);
    if (call->query.size)
        buffer_printf(&request.url, "?%.*s", SPAN_ARG(call->query));
    if (call->condition && !bucket->lacks_conditions)
        buffer_printf(&request.headers, "%s%c", call->condition, '\0');
    return request;
}

bool bucket_call_succeeded(const struct bucket_call *call)
{
    return call->reply.status == 200 || call->reply.status == 204;
}

/* Only the error's code is kept. The rest of the document may quote the key or the token. */
static void read_code(struct bucket_call *call)
{
    call->code[0] = '\0';
    if (bucket_call_succeeded(call))
        return;
    struct span code = xml_find(xspan(&call->reply.body), "Code");
    for (size_t i = 0; i < code.size; i++)
        if (!isalnum((unsigned char)code.data[i]))
            return;
    snprintf(call->code, sizeof call->code, "%.*s", SPAN_ARG(code));
}

static bool try_calls(struct bucket *bucket, struct bucket_call **calls, size_t count,
                      struct error *error)
{
    struct http_request requests[HTTP_BATCH_LIMIT] = {0};
    for (size_t i = 0; i < count; i++) {
        buffer_free(&calls[i]->reply.body);
        calls[i]->reply = (struct http_reply){0};
        requests[i] = make_request(bucket, calls[i]);
    }
    bool ok = http_perform(&bucket->session, requests, count, error);
    for (size_t i = 0; i < count; i++) {
        read_code(calls[i]);
        buffer_free(&requests[i].url);
        buffer_free(&requests[i].headers);
    }
    return ok;
}

/* ---- Corrections. Each returns whether it has changed what the next try will send. ---- */

static bool has_code(const struct bucket_call *call, const char *code)
{
    return strcmp(call->code, code) == 0;
}

/* Only the region is taken from a redirect. Following its Location would send the session's token
 * to whichever host the reply names. */
static bool correct_region(struct bucket *bucket, const struct bucket_call *call)
{
    long status = call->reply.status;
    if (status != 301 && status != 302 && status != 307 && status != 400)
        return false;
    struct span region = xml_find(xspan(&call->reply.body), "Region");
    if (call->reply.region[0])
        region = span_of(call->reply.region);
    if (!s3_is_region(region) || span_is(region, bucket->region))
        return false;
    snprintf(bucket->region, sizeof bucket->region, "%.*s", SPAN_ARG(region));
    return true;
}

static bool may_be_about_signature(const struct bucket_call *call)
{
    return call->reply.status == 400 || call->reply.status == 401 || call->reply.status == 403;
}

static bool correct_clock(struct bucket *bucket, const struct bucket_call *call)
{
    int64_t lead = call->reply.date - clock_wall() / SECOND;
    if (!may_be_about_signature(call) || !call->reply.date ||
        llabs(lead - bucket->clock_lead) < TOLERATED_SKEW_SECONDS)
        return false;
    bucket->clock_lead = lead;
    return true;
}

static bool correct_credentials(struct bucket *bucket, const struct bucket_call *call)
{
    if (!may_be_about_signature(call))
        return false;
    struct s3_credentials latest = {0};
    if (!s3_credentials_find(&latest, &bucket->address, &(struct error){0}) ||
        s3_credentials_equal(&latest, &bucket->credentials)) {
        buffer_free(&latest.file);
        return false;
    }
    buffer_free(&bucket->credentials.file);
    bucket->credentials = latest;
    return true;
}

static bool correct_conditions(struct bucket *bucket, const struct bucket_call *call)
{
    bool is_rejected = call->reply.status == 501 || has_code(call, "NotImplemented") ||
                       has_code(call, "InvalidArgument") || has_code(call, "InvalidRequest");
    if (!call->condition || bucket->lacks_conditions || !is_rejected)
        return false;
    bucket->lacks_conditions = true;
    return true;
}

static bool correct(struct bucket *bucket, const struct bucket_call *call)
{
    return correct_region(bucket, call) || correct_clock(bucket, call) ||
           correct_credentials(bucket, call) || correct_conditions(bucket, call);
}

/* ---- Retries. ---- */

static bool is_passing_fault(const struct bucket_call *call)
{
    long status = call->reply.status;
    return call->reply.ending == HTTP_INTERRUPTED || status == 408 || status == 429 ||
           status == 500 || status == 502 || status == 503 || status == 504 ||
           has_code(call, "RequestTimeout") || has_code(call, "OperationAborted");
}

/* Keeps in `calls` those that are worth another try, and returns how many. Sets `*needs_pause` if
 * the server should be given time first. A correction applies to the whole bucket, so after the
 * first correction every call that has not succeeded is kept. */
static size_t keep_unsettled(struct bucket *bucket, struct bucket_call **calls, size_t count,
                             bool *needs_pause)
{
    bool is_corrected = false;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        struct bucket_call *call = calls[i];
        if (call->reply.ending == HTTP_FAILED)
            return 0;
        if (is_passing_fault(call)) {
            *needs_pause = true;
            call->was_resent = true;
            calls[kept++] = call;
        } else if (!bucket_call_succeeded(call) && (is_corrected || correct(bucket, call))) {
            is_corrected = true;
            calls[kept++] = call;
        }
    }
    return kept;
}

/* Sleeps for a random time, so that nodes which were throttled together do not return together.
 * Fails without sleeping if the pause would end after `deadline`. */
static bool pause_after(unsigned attempt, int64_t deadline)
{
    int64_t longest = FIRST_PAUSE << attempt;
    int64_t now = clock_now();
    struct digest noise = digest_of((struct span){(const char *)&now, sizeof now});
    int64_t pause = longest / 2 + (int64_t)(digest_prefix(&noise) % (uint64_t)(longest / 2));
    if (now + pause >= deadline)
        return false;
    nanosleep(&(struct timespec){pause / SECOND, pause % SECOND}, NULL);
    return true;
}

static bool look_for_credentials(struct bucket *bucket, struct error *error)
{
    if (!bucket->has_looked_for_credentials) {
        buffer_free(&bucket->credentials.file);
        bucket->has_looked_for_credentials =
            s3_credentials_find(&bucket->credentials, &bucket->address, error);
    }
    return bucket->has_looked_for_credentials;
}

bool bucket_send(struct bucket *bucket, struct bucket_call *calls, size_t count,
                 struct error *error)
{
    assert(count <= HTTP_BATCH_LIMIT);
    if (!look_for_credentials(bucket, error))
        return false;
    int64_t deadline = clock_now() + bucket->session.timeout;
    struct bucket_call *unsettled[HTTP_BATCH_LIMIT];
    for (size_t i = 0; i < count; i++)
        unsettled[i] = &calls[i];
    size_t left = count;
    for (unsigned attempt = 0; left; attempt++) {
        if (!try_calls(bucket, unsettled, left, error))
            return false;
        bool needs_pause = false;
        left = keep_unsettled(bucket, unsettled, left, &needs_pause);
        if (attempt + 1 == ATTEMPT_LIMIT ||
            (left && needs_pause && !pause_after(attempt, deadline)))
            break;
    }
    for (size_t i = 0; i < count; i++)
        if (calls[i].reply.ending == HTTP_FAILED || calls[i].reply.ending == HTTP_INTERRUPTED)
            return error_set(error, ERROR_UNREACHABLE, "%s", calls[i].reply.failure);
    return true;
}

/* ---- Answers. ---- */

bool bucket_call_found_nothing(const struct bucket_call *call)
{
    return call->reply.status == 404 && !has_code(call, "NoSuchBucket");
}

static const char *advice_for(const struct bucket *bucket, const struct bucket_call *call)
{
    long status = call->reply.status;
    if (status >= 300 && status < 400)
        return "; redirects are not followed, so check AWS_ENDPOINT_URL and AWS_REGION";
    if (status == 403 && !bucket->credentials.key_id.size)
        return "; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or write a credentials file";
    if (has_code(call, "ExpiredToken") || has_code(call, "TokenRefreshRequired"))
        return "; the credentials have expired";
    if (has_code(call, "InvalidAccessKeyId") || has_code(call, "SignatureDoesNotMatch"))
        return "; check the credentials";
    if (status == 403 && strcmp(call->method, "GET") != 0)
        return "; to read without writing, set WARMJIT_REMOTE_READ_ONLY=1";
    return "";
}

bool bucket_refusal(const struct bucket *bucket, const struct bucket_call *call,
                    struct error *error)
{
    /* A server that only refuses writes, as a full server does, still has entries to fetch. */
    enum error_kind kind = ERROR_UNREACHABLE;
    const char *action = "read";
    if (strcmp(call->method, "GET") != 0) {
        action = "write";
        if (!is_passing_fault(call))
            kind = ERROR_SERVICE;
    }
    const char *code = call->code;
    if (!code[0])
        code = "with no error code";
    return error_set(error, kind, "it refuses to %s (HTTP %ld, %s)%s", action, call->reply.status,
                     code, advice_for(bucket, call));
}

bool bucket_remove(struct bucket *bucket, const struct object_name *names, size_t count,
                   struct error *error)
{
    assert(count <= HTTP_BATCH_LIMIT);
    struct bucket_call calls[HTTP_BATCH_LIMIT];
    for (size_t i = 0; i < count; i++)
        calls[i] = (struct bucket_call){.method = "DELETE", .name = names[i]};
    bool ok = bucket_send(bucket, calls, count, error);
    for (size_t i = 0; i < count; i++) {
        if (ok && !bucket_call_succeeded(&calls[i]) && !bucket_call_found_nothing(&calls[i]))
            ok = bucket_refusal(bucket, &calls[i], error);
        buffer_free(&calls[i].reply.body);
    }
    return ok;
}
