#include "server/share/s3/listing.h"

#include <stdio.h>

#include "common/clock.h"
#include "server/base/alloc.h"
#include "server/share/s3/authorization.h"
#include "server/share/s3/xml.h"

/* These end a listing that a faulty server would go on with for ever. A page may have a thousand
 * objects, but a server is free to send fewer. */
enum { KEY_PAGE_LIMIT = 256, BUCKET_PAGE_LIMIT = 20000 };

/* `name` is what follows the top of the store, and ends in a NUL. */
static bool read_name(struct span name, struct listed_object *object)
{
    struct digest_text key = {""};
    struct span folder = span_cut(&name, '/');
    if (folder.size != sizeof key.text - 1)
        return false;
    memcpy(key.text, folder.data, folder.size);
    object->is_lease = span_is(name, S3_LEASE_NAME);
    return digest_read_hex(&object->id.key, key.text) &&
           (object->is_lease || digest_read_hex(&object->id.manifest, name.data));
}

/* Reads the size and the time of an object. `text` is scratch space. */
static bool read_facts(struct span element, struct listed_object *object, struct buffer *text)
{
    enum { SIZE_BITS = 43 }; /* S3's largest object has 5 TiB, and sums must not overflow */
    char *end;
    if (!xml_decode(xml_find(element, "Size"), text) || !text->size)
        return false;
    object->size = strtoull(text->data, &end, 10);
    if (*end || object->size >> SIZE_BITS)
        return false;
    struct tm calendar = {0};
    if (!xml_decode(xml_find(element, "LastModified"), text) ||
        !strptime(xspan(text).data, "%Y-%m-%dT%H:%M:%S", &calendar))
        return false;
    object->written = timegm(&calendar);
    return true;
}

bool bucket_listing_add_page(struct bucket_listing *listing, struct span page, struct span top,
                             struct buffer *token)
{
    page = xml_find(page, "ListBucketResult");
    bool ok = page.data;
    struct buffer text = {0};
    struct span rest = page;
    for (struct span element; ok && (element = xml_next(&rest, "Contents")).data;) {
        struct listed_object object = {0};
        if (!xml_decode(xml_find(element, "Key"), &text) || !span_starts(xspan(&text), top) ||
            !read_name(span_from(xspan(&text), top.size), &object))
            continue;
        ok = read_facts(element, &object, &text);
        if (ok)
            XARRAY_PUSH(&listing->objects, object);
    }
    buffer_free(&text);
    token->size = 0;
    if (!ok || !span_is(xml_find(page, "IsTruncated"), "true"))
        return ok;
    return xml_decode(xml_find(page, "NextContinuationToken"), token) && token->size;
}

/* Fetches the page for `token`, and then advances `token`. */
static bool list_page(struct bucket *bucket, const struct digest *key, struct buffer *token,
                      struct bucket_listing *listing, struct error *error)
{
    struct buffer query = {0};
    if (token->size) {
        buffer_printf(&query, "continuation-token=");
        s3_escape(&query, xspan(token), S3_QUERY_VALUE);
        buffer_printf(&query, "&");
    }
    buffer_printf(&query, "list-type=2&prefix=");
    s3_escape(&query, span_of(bucket->top), S3_QUERY_VALUE);
    if (key)
        s3_escape(&query, span_of(object_name_in(key, "").text), S3_QUERY_VALUE);
    struct bucket_call call = {.method = "GET", .query = xspan(&query)};
    bool ok = bucket_send(bucket, &call, 1, error);
    if (ok && !bucket_call_succeeded(&call))
        ok = bucket_refusal(bucket, &call, error);
    if (ok &&
        !bucket_listing_add_page(listing, xspan(&call.reply.body), span_of(bucket->top), token))
        ok = error_set(error, ERROR_UNREACHABLE,
                       "its answer is not a listing of a bucket; check AWS_ENDPOINT_URL");
    listing->now = call.reply.date;
    if (!listing->now)
        listing->now = clock_wall() / SECOND;
    buffer_free(&call.reply.body);
    buffer_free(&query);
    return ok;
}

bool bucket_list(struct bucket *bucket, const struct digest *key, struct bucket_listing *listing,
                 struct error *error)
{
    unsigned pages_left = BUCKET_PAGE_LIMIT;
    if (key)
        pages_left = KEY_PAGE_LIMIT;
    struct buffer token = {0};
    bool ok;
    do {
        struct digest asked_for = digest_of(xspan(&token));
        ok = list_page(bucket, key, &token, listing, error);
        struct digest next = digest_of(xspan(&token));
        if (ok && token.size && (!--pages_left || digest_equal(&next, &asked_for)))
            ok = error_set(error, ERROR_UNREACHABLE, "its listing does not end");
    } while (ok && token.size);
    buffer_free(&token);
    return ok;
}
