#include "server/share/s3/endpoint.h"

enum { HOST_LABEL_LIMIT = 63 };

/* Amazon's certificates cover a single label before "s3", so a name with a dot will not do. */
static bool is_host_label(struct span bucket)
{
    for (size_t i = 0; i < bucket.size; i++)
        if (!strchr("abcdefghijklmnopqrstuvwxyz0123456789-", bucket.data[i]))
            return false;
    return bucket.size <= HOST_LABEL_LIMIT;
}

void s3_bucket_url(const struct s3_address *address, const char *region, struct buffer *url)
{
    struct span endpoint = address->variables[S3_ENDPOINT];
    while (endpoint.size && endpoint.data[endpoint.size - 1] == '/')
        endpoint.size--;
    const char *domain = "amazonaws.com";
    if (span_starts(span_of(region), span_of("cn-")))
        domain = "amazonaws.com.cn";
    if (endpoint.size)
        buffer_printf(url, "%.*s/%.*s", SPAN_ARG(endpoint), SPAN_ARG(address->bucket));
    else if (is_host_label(address->bucket))
        buffer_printf(url, "https://%.*s.s3.%s.%s", SPAN_ARG(address->bucket), region, domain);
    else
        buffer_printf(url, "https://s3.%s.%s/%.*s", region, domain, SPAN_ARG(address->bucket));
}
