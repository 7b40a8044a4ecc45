/* Tells the caller's own headers from the headers of the compiler, the toolkit and warmjit. Views
 * and --wrap expand only the caller's headers, and leave an #include for the others. */
#ifndef SERVER_WORKER_TOOLS_HEADER_OWNERS_H
#define SERVER_WORKER_TOOLS_HEADER_OWNERS_H

#include "protocol/request.h"
#include "rewrite/linemarks.h"

/* Returns a transcript of the preprocessed `text` that knows whose each header is. `original` is
 * the request as the caller sent it, and must outlast the transcript. `preprocessed` is the request
 * that the preprocessor was given, with the headers and options that tools have added. */
struct transcript header_owners_transcript(struct span text, const struct request *original,
                                           const struct request *preprocessed);
/* Returns the text of the header at `path`, from memory or from disk. `context` is the context of
 * such a transcript. */
struct span header_owners_text(const void *context, struct span path);

#endif
