#include "common/key_file.h"

#include "common/files.h"
#include "common/text.h"

enum { FILE_LIMIT = 1 << 20, LONGEST_HEADER = 16 };

static const struct key_form {
    char label[20]; /* what follows "-----BEGIN " */
    unsigned char header[LONGEST_HEADER];
    unsigned char header_size;
} forms[] = {
    [PUBLIC_KEYS] = {"PUBLIC KEY-----", {0x30, 42, 0x30, 5, 6, 3, 43, 101, 112, 3, 33, 0}, 12},
    [PRIVATE_KEY] = {"PRIVATE KEY-----",
                     {0x30, 46, 2, 1, 0, 0x30, 5, 6, 3, 43, 101, 112, 4, 34, 4, 32},
                     16},
};

/* Appends the key in `base64`. Fails unless the text decodes to the form's header and a key. */
static bool decode_key(struct span base64, const struct key_form *form, struct buffer *keys)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    unsigned char bytes[LONGEST_HEADER + ED25519_KEY_SIZE];
    size_t size = 0;
    unsigned bits = 0;
    unsigned bit_count = 0;
    for (size_t i = 0; i < base64.size; i++) {
        if (base64.data[i] == '=' || !text_trim((struct span){base64.data + i, 1}).size)
            continue;
        const char *digit = memchr(digits, base64.data[i], sizeof digits - 1);
        if (!digit || size == sizeof bytes)
            return false;
        bits = (bits & 0xff) << 6 | (unsigned)(digit - digits);
        bit_count += 6;
        if (bit_count >= 8) {
            bit_count -= 8;
            bytes[size++] = (unsigned char)(bits >> bit_count);
        }
    }
    if (size != form->header_size + (size_t)ED25519_KEY_SIZE ||
        memcmp(bytes, form->header, form->header_size) != 0)
        return false;
    buffer_append(keys, bytes + form->header_size, ED25519_KEY_SIZE);
    return true;
}

/* Returns `text` from the first key's label on, or an absent span. */
static struct span find_label(struct span text)
{
    static const char opening[] = "-----BEGIN ";
    while (text.size && !span_starts(text, span_of(opening)))
        text = span_from(text, 1);
    if (!text.size)
        return (struct span){0};
    return span_from(text, strlen(opening));
}

const char *key_file_parse(struct span text, enum key_kind kind, struct buffer *keys)
{
    const struct key_form *form = &forms[kind];
    size_t count = 0;
    if (text_find_mark(text) == MARK_UTF16)
        return "is UTF-16; save the file as UTF-8";
    for (; (text = find_label(text)).data; count++) {
        if (!span_starts(text, span_of(form->label))) {
            if (kind == PUBLIC_KEYS)
                return "holds other than public keys; see 'openssl pkey -pubout'";
            return "holds other than a private key with no passphrase";
        }
        text = span_from(text, strlen(form->label));
        if (!decode_key(span_cut(&text, '-'), form, keys) || !span_starts(text, span_of("----END")))
            return "holds a key that is damaged or is not Ed25519";
    }
    if (!count)
        return "holds no key in PEM";
    if (kind == PRIVATE_KEY && count > 1)
        return "holds more than one key";
    return NULL;
}

bool key_file_read(const char *variable, const char *path, enum key_kind kind, struct buffer *keys,
                   struct error *error)
{
    struct buffer text = {0};
    bool ok = file_read_within(path, FILE_LIMIT, &text);
    const char *fault = NULL;
    if (ok)
        fault = key_file_parse(buffer_span(&text), kind, keys);
    else if (kind == PRIVATE_KEY || strstr(path, "-----")) /* the value may be a key's own text */
        error_errno(error, ERROR_INVALID, "cannot read the file that %s must name", variable);
    else
        error_errno(error, ERROR_INVALID, "cannot read %s in %s", path, variable);
    buffer_free(&text);
    if (fault)
        return error_set(error, ERROR_INVALID, "%s in %s %s", path, variable, fault);
    if (keys->failed)
        return error_set(error, ERROR_SERVICE, "out of memory");
    return ok;
}
