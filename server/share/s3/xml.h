/* Reads the two kinds of XML document that S3 sends: a page of a listing, and an error. Both have
 * only elements and text, and no element nests in another of the same name. Any bytes are safe. */
#ifndef SERVER_SHARE_S3_XML_H
#define SERVER_SHARE_S3_XML_H

#include "common/buffer.h"

/* Returns the contents of the first element `name` in `rest`, and advances `rest` past that
 * element. Returns an absent span if there is no such element. */
struct span xml_next(struct span *rest, const char *name);
/* The same, without advancing. */
struct span xml_find(struct span text, const char *name);
/* Replaces the contents of `out` with `text`, in which each reference such as &amp; is decoded.
 * Fails for a malformed reference, or for a NUL. */
bool xml_decode(struct span text, struct buffer *out);

#endif
