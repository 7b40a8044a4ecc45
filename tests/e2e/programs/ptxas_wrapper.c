/* Runs REAL_PTXAS with EXTRA_OPTION added. So it prints the same release, and makes other code. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The test defines these. */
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
