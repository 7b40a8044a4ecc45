/* Judges from a compile's texts which names the preprocessor may have put together with ##, such as
 * __DATE__ or the name of a macro that uses __FILE__. The pieces may lie in different texts.
 *
 * The judgement is needed where the expansion cannot be observed. GCC and Clang read the clock only
 * to expand __DATE__ and the like, and a hook sees that read. But NVRTC reads the clock in every
 * compile, and no library reveals an expansion of __FILE__.
 *
 * Every branch of every #if is read, and the answer errs towards "may have":
 *
 *   - A macro *pastes* if its body has ##, or if its arguments may reach a macro that pastes.
 *   - A word is an *operand* if it is at an end of the body or of an argument of a macro that
 *     pastes, that is an operand, or whose name can be made. A function's arguments do not count.
 *   - A name can be *made* if it can be cut into two or more operands and digits.
 *
 * Callers may leave out the standard library's headers. A reserved name in capitals that no text
 * defines, such as _CCCL_PP_CAT, therefore counts as a macro that pastes. */
#ifndef SERVER_MANIFEST_PASTED_NAMES_H
#define SERVER_MANIFEST_PASTED_NAMES_H

#include "protocol/request.h"
#include "server/base/table.h"

enum { PASTING_FILTER_BITS = 1 << 15 };

/* What the texts so far have shown. A zeroed struct has seen no text. */
struct pasting {
    /* The caller sets this while adding texts whose single small letters are not to be operands.
     * The C library's headers paste enough such letters to spell almost any name. */
    bool skips_letters;
    struct table words;
    bool has_digraph;   /* or a trigraph, which the lexer does not know */
    bool has_open_call; /* a macro's body ends within parentheses */
    /* Set by pasting_solve(): */
    uint8_t operand_filter[PASTING_FILTER_BITS / 8]; /* a bit for the hash of each operand */
    size_t findings;     /* rises whenever a word becomes an operand, in any role */
    bool makes_any_name; /* the operands cannot be told from the other words */
};

/* Reads `text`, and keeps no pointer into it. */
void pasting_add(struct pasting *pasting, struct span text);
/* Reads every text in `request`, including the macros that its options and variables define. */
void pasting_add_request(struct pasting *pasting, const struct request *request);

/* Finds the operands in the texts that have been added. More texts may be added afterwards. */
void pasting_solve(struct pasting *pasting);
/* Whether `name` can be made from the operands that pasting_solve() has found. */
bool pasting_makes(const struct pasting *pasting, struct span name);
/* Returns whether ## or a line splice may have made the name of a macro that gives the date or
 * time. Calls pasting_solve() if need be. */
bool pasting_makes_date(struct pasting *pasting);

/* Frees all that `pasting` holds, and leaves it zeroed. */
void pasting_free(struct pasting *pasting);

#endif
