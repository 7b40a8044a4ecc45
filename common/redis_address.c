#include "common/redis_address.h"

#include <ctype.h>

#include "common/url.h"

enum { DEFAULT_PORT = 6379, HIGHEST_NUMBER = 65535 };

static bool decode(char out[ADDRESS_PART_LIMIT], struct span text)
{
    return url_decode(out, ADDRESS_PART_LIMIT, text);
}

/* Parses a decimal number up to HIGHEST_NUMBER. If `text` is empty, `number` keeps its default. */
static bool read_number(struct span text, unsigned *number)
{
    if (text.size)
        *number = 0;
    for (size_t i = 0; i < text.size; i++) {
        *number = *number * 10 + (unsigned)(text.data[i] - '0');
        if (!isdigit((unsigned char)text.data[i]) || *number > HIGHEST_NUMBER)
            return false;
    }
    return true;
}

/* Takes the host off the front of "HOST:PORT" or "[IPV6]:PORT", and leaves the port in `rest`. */
static struct span cut_host(struct span *rest)
{
    if (!span_starts(*rest, span_of("[")))
        return span_cut(rest, ':');
    struct span host = span_from(span_cut(rest, ']'), 1);
    if (span_starts(*rest, span_of(":")))
        *rest = span_from(*rest, 1);
    return host;
}

const char *redis_address_parse(struct redis_address *address, struct span url)
{
    *address = (struct redis_address){.port = DEFAULT_PORT};
    struct span scheme = span_cut(&url, '/');
    if (span_is(scheme, "rediss:") || span_is(scheme, "valkeys:"))
        return "asks for TLS, which takes a tunnel such as stunnel";
    span_cut(&url, '/');

    /* Other clients accept a password in the query. If such a password held an @, the end of the
     * password would be taken for the host, and be shown in messages. */
    bool has_query = span_contains(url, "?password=") || span_contains(url, "&password=");
    /* Split at the last @, so that a password may hold any character without escapes. */
    const char *at = NULL;
    if (url.size)
        at = memrchr(url.data, '@', url.size);
    if (at) {
        struct span password = {url.data, (size_t)(at - url.data)};
        url = span_from(url, password.size + 1);
        struct span user = span_of("");
        if (span_contains(password, ":"))
            user = span_cut(&password, ':');
        if (!decode(address->user, user) || !decode(address->password, password))
            return "has a user or password with a NUL, or longer than 511 bytes";
    }
    if (has_query || span_contains(url, "?"))
        return "has a query";
    struct span port = span_cut(&url, '/');
    if (!decode(address->host, cut_host(&port)) || !address->host[0])
        return "names no host";
    if (!read_number(port, &address->port) || !address->port)
        return "has a port that is not a number from 1 to 65535";
    if (!read_number(url, &address->database))
        return "has a database that is not a number";
    return NULL;
}

static const char *find_fault(struct span url)
{
    return redis_address_parse(&(struct redis_address){0}, url);
}

const struct address_form redis_address = {
    .schemes = (const char *const[]){"redis", "valkey", "rediss", "valkeys", NULL},
    .syntax = "redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE]",
    .find_fault = find_fault,
};
