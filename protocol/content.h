/* Recognises the kind of a link's input, such as a cubin or PTX, from the input's bytes. */
#ifndef PROTOCOL_CONTENT_H
#define PROTOCOL_CONTENT_H

#include "common/span.h"

enum content {
    CONTENT_UNKNOWN,
    CONTENT_SOURCE, /* any text that is not PTX */
    CONTENT_CUBIN,
    CONTENT_PTX,
    CONTENT_LTOIR,
    CONTENT_FATBIN,
    CONTENT_OBJECT, /* a host object file with device code inside */
    CONTENT_ARCHIVE,
    CONTENT_THIN_ARCHIVE,
    CONTENT_BITCODE,
    CONTENT_HSACO,
};

enum content content_of(struct span bytes);
/* Returns a phrase for messages, such as "an AMD code object". */
const char *content_name(enum content content);

#endif
