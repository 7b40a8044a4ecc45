/* Runs REAL_PTXAS with EXTRA_OPTION added: a ptxas that reports the same release, but generates
 * different code. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The test defines both macros on the command line. */
#ifndef REAL_PTXAS
#define REAL_PTXAS "ptxas"
#define EXTRA_OPTION "-O0"
#endif

int main(int count, char **arguments)
{
    char **extended = calloc((size_t)count + 2, sizeof *extended);
    if (!extended)
        return 1;
    memcpy(extended, arguments, (size_t)count * sizeof *extended);
    extended[count] = EXTRA_OPTION;
    execv(REAL_PTXAS, extended);
    free(extended);
    return 1;
}
