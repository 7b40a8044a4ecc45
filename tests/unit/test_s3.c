/* Tests the parts of the s3:// store that need no server: addresses, Amazon's URLs, signatures,
 * credentials files and listings. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "server/share/s3/authorization.h"
#include "server/share/s3/endpoint.h"
#include "server/share/s3/lease.h"
#include "server/share/s3/listing.h"
#include "server/share/s3/xml.h"

#define DIGEST "00112233445566778899aabbccddeeff00112233445566778899aabbccddeeff"

static void assert_url(const char *text, const char *region, const char *expected)
{
    struct s3_address address;
    struct buffer url = {0};
    assert_null(s3_address_parse(&address, span_of(text)));
    s3_bucket_url(&address, region, &url);
    assert_string_equal(url.data, expected);
    buffer_free(&url);
}

static void a_bucket_is_found_at_amazon_or_below_the_endpoint(void **state)
{
    (void)state;
    assert_url("s3://b-1/p", "eu-west-1", "https://b-1.s3.eu-west-1.amazonaws.com");
    assert_url("s3://b.c", "us-east-1", "https://s3.us-east-1.amazonaws.com/b.c");
    assert_url("s3://Old_B", "us-east-1", "https://s3.us-east-1.amazonaws.com/Old_B");
    assert_url("s3://b", "cn-north-1", "https://b.s3.cn-north-1.amazonaws.com.cn");
    assert_url("s3://b\nAWS_ENDPOINT_URL_S3=http://[::1]:9/s3/", "auto", "http://[::1]:9/s3/b");
}

static void a_malformed_address_is_refused(void **state)
{
    (void)state;
    static const char *const bad[] = {
        "s3://",
        "s3://key:secret@b",
        "s3://host:9000/b",
        "s3://..",
        "s3://b//p",
        "s3://b/p/../q",
        "s3://b/\xff",
        "s3://b/p\tq",
        "s3://b\nAWS_ENDPOINT_URL_S3=host:9000",
        "s3://b\nAWS_ENDPOINT_URL_S3=file:///x",
        "s3://b\nAWS_ENDPOINT_URL_S3=https://user@host",
        "s3://b\nAWS_REGION=x.example/",
        "s3://b\nAWS_ACCESS_KEY_ID=id",
        "s3://b\nAWS_SESSION_TOKEN=a\rb",
        "s3://b\nAWS_SESSION_TOKEN=a\nb",
    };
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_non_null(s3_address_parse(&(struct s3_address){0}, span_of(bad[i])));
}

/* The request and its signature are an example in the S3 API reference, "Signature Calculations for
 * the Authorization Header". */
static void the_signature_is_that_of_amazons_example(void **state)
{
    (void)state;
    const struct s3_credentials example = {.key_id = span_of("AKIAIOSFODNN7EXAMPLE"),
                                           .secret =
                                               span_of("wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY")};
    const struct signed_parts request = {.method = "GET",
                                         .host = span_of("examplebucket.s3.amazonaws.com"),
                                         .path = span_of("/"),
                                         .query = span_of("max-keys=2&prefix=J"),
                                         .region = "us-east-1",
                                         .time = 1369353600};
    struct buffer headers = {0};
    s3_authorize(&request, &example, &headers);
    assert_true(span_contains(
        buffer_span(&headers),
        "Signature=34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7"));
    buffer_free(&headers);
}

static const char *read_default_profile(struct s3_credentials *credentials, const char *text)
{
    *credentials = (struct s3_credentials){0};
    return s3_credentials_parse(credentials, span_of(text), span_of("default"));
}

static void a_credentials_file_is_read_as_people_write_it(void **state)
{
    (void)state;
    static const char *const files[] = {
        "[default]\naws_access_key_id=I\naws_secret_access_key=s/=#",
        "\xef\xbb\xbf[default]\r\nAWS_ACCESS_KEY_ID : I \r\n\taws_secret_access_key = s/=#\r\n",
        "[ default ] ; x\raws_access_key_id=\"I\" # y\raws_secret_access_key='s/=#'\r",
        ("[default]\naws_access_key_id=I\n#aws_access_key_id=old\naws_secret_access_key=s/=#\n"
         "[other]\naws_access_key_id=J\naws_session_token=t\n"),
    };
    struct s3_credentials found;
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        assert_null(read_default_profile(&found, files[i]));
        assert_true(span_is(found.key_id, "I") && span_is(found.secret, "s/=#"));
        assert_int_equal(found.token.size, 0);
    }
    assert_non_null(read_default_profile(&found, "[default]\naws_access_key_id=I\n"));
    assert_non_null(read_default_profile(&found, "\xff\xfe["));
    assert_non_null(read_default_profile(
        &found, "[default]\naws_access_key_id=\xc2\xa0I\naws_secret_access_key=s"));
}

static void references_in_xml_are_decoded(void **state)
{
    (void)state;
    struct buffer text = {0};
    assert_true(xml_decode(span_of("&lt;a&amp;&#34;&#xFC;&#8364;&#x1F600;b"), &text));
    assert_string_equal(text.data, "<a&\"ü€😀b");
    assert_false(xml_decode(span_of("&#0;"), &text));
    assert_false(xml_decode(span_of("&amp"), &text));
    buffer_free(&text);
}

static void a_listing_that_is_cut_short_is_refused(void **state)
{
    (void)state;
    struct span page = span_of("<ListBucketResult><Contents><Key>p/1/" DIGEST "/" DIGEST "</Key>"
                               "<LastModified>1970-01-02T00:00:01.000Z</LastModified><Size>7</Size>"
                               "</Contents></ListBucketResult>");
    struct bucket_listing listing = {0};
    struct buffer token = {0};
    for (size_t size = 0; size < page.size; size++)
        assert_false(bucket_listing_add_page(&listing, (struct span){page.data, size},
                                             span_of("p/1/"), &token));
    assert_true(bucket_listing_add_page(&listing, page, span_of("p/1/"), &token));
    assert_true(listing.objects.count == 1 && listing.objects.items[0].size == 7 &&
                listing.objects.items[0].written == 86401);
    ARRAY_FREE(&listing.objects);
}

static void a_lease_lasts_for_at_least_its_life(void **state)
{
    (void)state;
    assert_true(s3_lease_is_live(span_of("holder\n10000\n1\n"), 10));
    assert_false(s3_lease_is_live(span_of("holder\n10000\n1\n"), 11));
    assert_false(s3_lease_is_live(span_of("junk"), 0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bucket_is_found_at_amazon_or_below_the_endpoint),
        cmocka_unit_test(a_malformed_address_is_refused),
        cmocka_unit_test(the_signature_is_that_of_amazons_example),
        cmocka_unit_test(a_credentials_file_is_read_as_people_write_it),
        cmocka_unit_test(references_in_xml_are_decoded),
        cmocka_unit_test(a_listing_that_is_cut_short_is_refused),
        cmocka_unit_test(a_lease_lasts_for_at_least_its_life),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
