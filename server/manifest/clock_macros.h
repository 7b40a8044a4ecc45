/* Whether a compile may have expanded __DATE__, __TIME__ or __TIMESTAMP__, judged from its texts.
 *
 * GCC and Clang read the clock only when they expand one of these macros, and a hook sees that.
 * NVRTC reads the clock in every compile, so only the texts can tell. A name may be split by a line
 * splice, or pasted together from pieces that lie in different files. */
#ifndef SERVER_MANIFEST_CLOCK_MACROS_H
#define SERVER_MANIFEST_CLOCK_MACROS_H

#include "protocol/request.h"

enum { CLOCK_MACRO_COUNT = 3, LONGEST_CLOCK_MACRO = sizeof "__TIMESTAMP__" - 1 };

/* The pieces that have been seen. For each macro's name and each offset in that name, bit N is set
 * if the N characters from there were seen as an identifier. A zeroed struct holds no piece. */
struct clock_pieces {
    uint16_t lengths[CLOCK_MACRO_COUNT][LONGEST_CLOCK_MACRO];
};

/* Whether `text` holds one of the names, whole. */
bool clock_macro_is_named(struct span text);
/* Adds each piece that stands in `text` where ## could paste it. */
void clock_pieces_add(struct clock_pieces *pieces, struct span text);
/* The same for all the text of `request`. */
void clock_pieces_add_request(struct clock_pieces *pieces, const struct request *request);
/* Whether the pieces can be pasted into one of the names. Single letters are everywhere in real
 * headers, so a name may be made with at most one piece of a single character. */
bool clock_pieces_make_name(const struct clock_pieces *pieces);

#endif
