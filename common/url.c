#include "common/url.h"

#include <ctype.h>
#include <stdlib.h>

bool url_decode(char *out, size_t room, struct span text)
{
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        if (c == '%' && i + 2 < text.size && isxdigit((unsigned char)text.data[i + 1]) &&
            isxdigit((unsigned char)text.data[i + 2])) {
            c = (char)strtol((char[]){text.data[i + 1], text.data[i + 2], '\0'}, NULL, 16);
            i += 2;
        }
        if (!c || size + 1 == room)
            return false;
        out[size++] = c;
    }
    out[size] = '\0';
    return true;
}
