#include "common/s3_address.h"

#include <stdlib.h>

#include "common/files.h"
#include "common/text.h"

/* An object's name may have 1,024 bytes, and warmjit's part of a name takes 132. */
enum { BUCKET_LIMIT = 255, PREFIX_LIMIT = 800 };

#define LETTERS_AND_DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

static const struct {
    char name[28];
    char fallback[20];
} variables[] = {
#define X(constant, name, fallback) {name, fallback},
    S3_VARIABLES(X)
#undef X
};

static bool is_made_of(struct span text, const char *allowed)
{
    for (size_t i = 0; i < text.size; i++)
        if (!text.data[i] || !strchr(allowed, text.data[i]))
            return false;
    return true;
}

bool s3_is_region(struct span name)
{
    return name.size && name.size <= S3_REGION_LIMIT && is_made_of(name, LETTERS_AND_DIGITS "-_");
}

/* Whether `path` has a part that a proxy or a server might rewrite. */
static bool has_odd_part(struct span path)
{
    while (path.size) {
        struct span part = span_cut(&path, '/');
        if (!part.size || span_is(part, ".") || span_is(part, ".."))
            return true;
    }
    return false;
}

static const char *read_url(struct s3_address *address)
{
    struct span rest = span_from(address->url, strlen("s3://"));
    address->bucket = span_cut(&rest, '/');
    while (rest.size && rest.data[rest.size - 1] == '/')
        rest.size--;
    address->prefix = rest;
    if (!address->bucket.size || address->bucket.size > BUCKET_LIMIT ||
        !is_made_of(address->bucket, LETTERS_AND_DIGITS ".-_") || has_odd_part(address->bucket))
        return "names no valid bucket (a server's address goes in AWS_ENDPOINT_URL)";
    if (rest.size > PREFIX_LIMIT || text_has_control_character(rest) || !text_is_utf8(rest))
        return "has a prefix that is not plain UTF-8 text of at most 800 bytes";
    if (has_odd_part(rest))
        return "has a prefix with an empty part, or with . or .. for a part";
    return NULL;
}

static bool is_endpoint(struct span url)
{
    struct span scheme = span_cut(&url, '/');
    return (span_is(scheme, "https:") || span_is(scheme, "http:")) && url.size > 1 &&
           url.data[0] == '/' && url.data[1] != '/' &&
           is_made_of(url, LETTERS_AND_DIGITS ".-_~:/[]");
}

static bool read_variable(struct s3_address *address, struct span line)
{
    struct span name = span_cut(&line, '=');
    for (size_t i = 0; i < S3_VARIABLE_COUNT; i++) {
        if (span_is(name, variables[i].name)) {
            address->variables[i] = line;
            return !text_has_control_character(line);
        }
    }
    return false;
}

const char *s3_address_parse(struct s3_address *address, struct span text)
{
    *address = (struct s3_address){.url = span_cut(&text, '\n')};
    const char *fault = read_url(address);
    if (fault)
        return fault;
    while (text.size)
        if (!read_variable(address, span_cut(&text, '\n')))
            return "or an AWS_ variable holds a line break or another control character";
    const struct span *values = address->variables;
    if (values[S3_ENDPOINT].size && !is_endpoint(values[S3_ENDPOINT]))
        return "needs AWS_ENDPOINT_URL to be https://HOST[:PORT] or http://HOST[:PORT]";
    if (values[S3_REGION].size && !s3_is_region(values[S3_REGION]))
        return "needs AWS_REGION to be a name such as eu-west-1";
    if (!values[S3_KEY_ID].size != !values[S3_SECRET].size)
        return "needs both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither";
    return NULL;
}

static const char *find_fault(struct span url)
{
    return s3_address_parse(&(struct s3_address){0}, url);
}

/* A secret that Kubernetes has read from a file often ends in a newline, so values are trimmed. */
static struct span value_of(enum s3_variable variable)
{
    struct span value = text_trim(span_of(getenv(variables[variable].name)));
    if (!value.size && variables[variable].fallback[0])
        value = text_trim(span_of(getenv(variables[variable].fallback)));
    if (!value.size && variable == S3_CREDENTIALS_FILE)
        return span_of("~/.aws/credentials");
    return value;
}

/* The daemon has another working directory, and may have another home. Returns an empty span if the
 * path cannot be made absolute. */
static struct span anchor(struct span path, char absolute[PATH_MAX])
{
    char given[PATH_MAX];
    const char *home = "";
    if (span_starts(path, span_of("~/"))) {
        home = getenv("HOME");
        path = span_from(path, 1);
    }
    if (!home || !path_format(given, "%s%.*s", home, SPAN_ARG(path)) ||
        !path_absolute(absolute, given))
        return span_of("");
    return span_of(absolute);
}

static void append_variables(struct buffer *address)
{
    for (enum s3_variable variable = 0; variable < S3_VARIABLE_COUNT; variable++) {
        char path[PATH_MAX];
        struct span value = value_of(variable);
        if (value.size && (variable == S3_CREDENTIALS_FILE || variable == S3_CA_BUNDLE))
            value = anchor(value, path);
        if (value.size)
            buffer_printf(address, "\n%s=%.*s", variables[variable].name, SPAN_ARG(value));
    }
}

const struct address_form s3_address = {
    .schemes = (const char *const[]){"s3", NULL},
    .syntax = "s3://BUCKET[/PREFIX]",
    .find_fault = find_fault,
    .append_variables = append_variables,
};
