/* Writes k.o as Clang 22 does: under a temporary name, and by its absolute path. */
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

int main(void)
{
    char cwd[PATH_MAX];
    char temporary[PATH_MAX + 32];
    char output[PATH_MAX + 32];
    if (!getcwd(cwd, sizeof cwd))
        return 1;
    snprintf(temporary, sizeof temporary, "%s/k-0cb8f5a6.o.tmp", cwd);
    snprintf(output, sizeof output, "%s/k.o", cwd);
    FILE *file = fopen(temporary, "w");
    if (!file)
        return 1;
    fputs("an object", file);
    return fclose(file) != 0 || rename(temporary, output) != 0;
}
