/* Preloaded into a direct call of hiprtc, to choose the name of its temporary directory. LLVM
 * builds the name from the low four bits of six random numbers. Here the first "random" numbers are
 * the hex digits of $FIRST_DRAWS. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

uint32_t arc4random(void)
{
    static size_t drawn;
    const char *digits = getenv("FIRST_DRAWS");
    if (digits && drawn < strlen(digits))
        return (uint32_t)strtoul((char[]){digits[drawn++], '\0'}, NULL, 16);
    uint32_t number = 0;
    if (getrandom(&number, sizeof number, 0) < 0)
        abort();
    return number;
}

int rand(void)
{
    return (int)(arc4random() & RAND_MAX);
}
