/* Adjusts typedefs of int8_t, int64_t and uint64_t. A source for NVRTC often defines these types,
 * because NVRTC has no <stdint.h>. hiprtc defines the same names, and a typedef may be repeated
 * only with the same type. So `char` becomes `signed char`, and `long` becomes `long long`, which
 * keeps the size and the sign. */
#include "rewrite/hipify/pass.h"

void integer_types_visit(struct pass *pass, const struct token *name)
{
    const struct token *type = name - 1;
    if (token_is(type, "int"))
        type--;
    if (!token_is(name + 1, ";"))
        return;
    if (token_is(type, "char") && token_is(type - 1, "typedef")) {
        pass_change(pass, type)->before = "signed ";
    } else if (token_is(type, "long")) {
        const struct token *before = type - 1;
        if (token_among(before, "signed unsigned"))
            before--;
        if (token_is(before, "typedef"))
            pass_change(pass, type)->before = "long ";
    }
}
