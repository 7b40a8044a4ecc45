/* Fuzzes the parsers of the s3:// store. The input is tried as an address, as a credentials file,
 * and as each of a server's answers: a page of a listing, an error and a lease. */
#include "common/text.h"
#include "server/share/s3/authorization.h"
#include "server/share/s3/endpoint.h"
#include "server/share/s3/lease.h"
#include "server/share/s3/listing.h"
#include "server/share/s3/xml.h"
#include "tests/fuzz/fuzz.h"

/* No value may start a header of its own. */
static void sign_with(const struct s3_credentials *credentials)
{
    struct buffer headers = {0};
    s3_authorize(&(struct signed_parts){.method = "GET", .region = "r"}, credentials, &headers);
    for (struct span rest = buffer_span(&headers); rest.size;)
        REQUIRE(!text_has_control_character(span_cut(&rest, '\0')));
    buffer_free(&headers);
}

static void read_address(struct span input)
{
    struct s3_address address;
    if (remote_address_kind(input) != SHARED_STORE_s3 || s3_address_parse(&address, input))
        return;
    struct buffer url = {0};
    s3_bucket_url(&address, "r", &url);
    REQUIRE(span_starts(buffer_span(&url), span_of("http")) && !strpbrk(url.data, "@?# \r\n"));
    REQUIRE(lies_within(address.prefix, address.url) && !span_contains(address.url, "\n"));
    sign_with(&(struct s3_credentials){.key_id = address.variables[S3_KEY_ID],
                                       .secret = address.variables[S3_SECRET],
                                       .token = address.variables[S3_TOKEN]});
    buffer_free(&url);
}

static void read_credentials(struct span input)
{
    struct s3_credentials found = {0};
    if (s3_credentials_parse(&found, input, span_of("default")))
        return;
    REQUIRE(lies_within(found.key_id, input) && lies_within(found.secret, input) &&
            lies_within(found.token, input));
    sign_with(&found);
}

static void read_answer(struct span input)
{
    struct bucket_listing listing = {0};
    struct buffer text = {0};
    bucket_listing_add_page(&listing, input, span_of("p/1/"), &text);
    REQUIRE(listing.objects.count <= input.size / sizeof(struct digest_text));
    ARRAY_FREE(&listing.objects);
    REQUIRE(lies_within(xml_find(input, "Code"), input));
    if (xml_decode(input, &text))
        REQUIRE(text.size <= input.size && strlen(buffer_span(&text).data) == text.size);
    buffer_free(&text);
    if (s3_lease_is_live(input, 100))
        REQUIRE(s3_lease_is_live(input, 0));
}

static void fuzz(struct span input)
{
    read_address(input);
    read_credentials(input);
    read_answer(input);
}
