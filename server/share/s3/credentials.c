#include "server/share/s3/credentials.h"

#include "common/files.h"
#include "common/text.h"
#include "server/base/alloc.h"

enum { FILE_LIMIT = 1 << 20 };

/* Returns a value without its quotes, and without a comment after it. Neither a key nor a token
 * holds a blank or a quote. */
static struct span bare_value(struct span value)
{
    value = text_trim(value);
    for (size_t i = 1; i < value.size; i++)
        if ((value.data[i] == '#' || value.data[i] == ';') &&
            (value.data[i - 1] == ' ' || value.data[i - 1] == '\t'))
            value = text_trim((struct span){value.data, i});
    if (value.size >= 2 && (value.data[0] == '"' || value.data[0] == '\'') &&
        value.data[value.size - 1] == value.data[0])
        return (struct span){value.data + 1, value.size - 2};
    return value;
}

/* Reads "NAME = VALUE" or "NAME: VALUE". Any other line, such as a comment, has no known name. */
static void read_setting(struct s3_credentials *credentials, struct span line)
{
    size_t length = 0;
    while (length < line.size && line.data[length] != '=' && line.data[length] != ':')
        length++;
    if (length == line.size)
        return;
    struct span name = text_trim((struct span){line.data, length});
    struct span value = bare_value(span_from(line, length + 1));
    if (text_is_any_case(name, "aws_access_key_id"))
        credentials->key_id = value;
    else if (text_is_any_case(name, "aws_secret_access_key"))
        credentials->secret = value;
    else if (text_is_any_case(name, "aws_session_token"))
        credentials->token = value;
}

static bool is_plain(struct span value)
{
    for (size_t i = 0; i < value.size; i++)
        if ((unsigned char)value.data[i] > '~')
            return false;
    return !text_has_control_character(value);
}

const char *s3_credentials_parse(struct s3_credentials *credentials, struct span text,
                                 struct span profile)
{
    if (text_find_mark(text) == MARK_UTF16 || memchr(text.data, '\0', text.size))
        return "is not UTF-8 text";
    bool is_in_profile = false;
    for (text = text_skip_utf8_mark(text); text.size;) {
        struct span line = text_cut_line(&text);
        if (span_starts(line, span_of("[")))
            is_in_profile = span_equal(text_trim(span_from(span_cut(&line, ']'), 1)), profile);
        else if (is_in_profile)
            read_setting(credentials, line);
    }
    if (!credentials->key_id.size != !credentials->secret.size)
        return "has only one of aws_access_key_id and aws_secret_access_key";
    if (!is_plain(credentials->key_id) || !is_plain(credentials->secret) ||
        !is_plain(credentials->token))
        return "has a value that is not plain ASCII, as with a pasted no-break space";
    return NULL;
}

bool s3_credentials_find(struct s3_credentials *credentials, const struct s3_address *address,
                         struct error *error)
{
    const struct span *variables = address->variables;
    *credentials = (struct s3_credentials){0};
    if (variables[S3_KEY_ID].size) {
        credentials->key_id = variables[S3_KEY_ID];
        credentials->secret = variables[S3_SECRET];
        credentials->token = variables[S3_TOKEN];
        return true;
    }
    char path[PATH_MAX] = "";
    if (!path_copy(path, variables[S3_CREDENTIALS_FILE]) ||
        (!file_read_within(path, FILE_LIMIT, &credentials->file) && errno != ENOENT &&
         errno != ENOTDIR))
        return error_errno(error, ERROR_UNREACHABLE, "cannot read %s", path);
    struct span profile = variables[S3_PROFILE];
    if (!profile.size)
        profile = span_of("default");
    const char *fault = s3_credentials_parse(credentials, xspan(&credentials->file), profile);
    if (fault)
        return error_set(error, ERROR_UNREACHABLE, "%s %s", path, fault);
    if (variables[S3_PROFILE].size && !credentials->key_id.size)
        return error_set(error, ERROR_UNREACHABLE,
                         "%s has no access key for the profile \"%.*s\" in AWS_PROFILE", path,
                         SPAN_ARG(profile));
    return true;
}

bool s3_credentials_equal(const struct s3_credentials *a, const struct s3_credentials *b)
{
    return span_equal(a->key_id, b->key_id) && span_equal(a->secret, b->secret) &&
           span_equal(a->token, b->token);
}
