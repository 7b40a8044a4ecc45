/* Whether a compile may have put the name of a built-in macro together with ## or a line splice,
 * judged from its texts. The pieces may lie in different files.
 *
 * GCC and Clang read the clock only when they expand __DATE__ and the like, and a hook sees that.
 * NVRTC reads the clock in every compile, and no library tells when it expands __FILE__. */
#ifndef SERVER_MANIFEST_PASTED_NAMES_H
#define SERVER_MANIFEST_PASTED_NAMES_H

#include "protocol/request.h"

enum builtin_macro { MACRO_DATE, MACRO_TIME, MACRO_TIMESTAMP, MACRO_FILE, MACRO_COUNT };
enum { LONGEST_MACRO = sizeof "__TIMESTAMP__" - 1 };

/* The pieces that have been seen. For each macro's name and each offset in that name, bit N is set
 * if the N characters from there were seen as an identifier. A zeroed struct holds no piece. */
struct name_pieces {
    uint16_t lengths[MACRO_COUNT][LONGEST_MACRO];
};

/* Adds each piece that stands in `text` where ## could paste it. */
void name_pieces_add(struct name_pieces *pieces, struct span text);
/* The same for all the text of `request`. */
void name_pieces_add_request(struct name_pieces *pieces, const struct request *request);
/* Whether the pieces can be pasted into the name of `macro`. Single letters are everywhere in real
 * headers, so a name may be made with at most one piece of a single character. */
bool name_pieces_make(const struct name_pieces *pieces, enum builtin_macro macro);
/* The same for any of the macros that give the date or time. */
bool name_pieces_make_date(const struct name_pieces *pieces);

#endif
