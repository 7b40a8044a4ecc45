/* Judges from a compile's texts whether the name of a built-in macro, such as __DATE__, may have
 * been assembled with ## or a line splice. The pieces of the name may lie in different files.
 *
 * The judgement is needed where the expansion cannot be observed. GCC and Clang read the clock only
 * to expand __DATE__ and the like, and a hook sees that read. But NVRTC reads the clock in every
 * compile, and no library reveals an expansion of __FILE__. */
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

/* Adds to `pieces` each piece that stands in `text` where ## could paste the piece. */
void name_pieces_add(struct name_pieces *pieces, struct span text);
/* Calls name_pieces_add() on every text in `request`. */
void name_pieces_add_request(struct name_pieces *pieces, const struct request *request);
/* Whether the pieces can be pasted into the name of `macro`. Single letters are everywhere in real
 * headers, so a name may be made with at most one piece of a single character. */
bool name_pieces_make(const struct name_pieces *pieces, enum builtin_macro macro);
/* Whether name_pieces_make() is true for any of the macros that give the date or time. */
bool name_pieces_make_date(const struct name_pieces *pieces);

#endif
