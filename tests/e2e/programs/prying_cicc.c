/* A cicc that no snapshot can serve: it takes its input's size before it reads the input, and
 * prints that size afterwards. It then runs REAL_CICC. The size is printed only if some argument
 * contains TRIGGER. */
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef REAL_CICC
#define REAL_CICC "cicc"
#define TRIGGER ""
#endif

static const char *argument_with(char **arguments, const char *text)
{
    for (; *arguments; arguments++)
        if (strstr(*arguments, text))
            return *arguments;
    return NULL;
}

int main(int count, char **arguments)
{
    (void)count;
    const char *input = argument_with(arguments, ".ii");
    struct stat status;
    if (!input || stat(input, &status) != 0)
        return 1;
    FILE *stream = fopen(input, "r");
    while (stream && fgetc(stream) != EOF)
        continue;
    if (argument_with(arguments, TRIGGER))
        fprintf(stderr, "%lld bytes\n", (long long)status.st_size);

    pid_t child;
    int end;
    arguments[0] = REAL_CICC;
    if (posix_spawn(&child, REAL_CICC, NULL, NULL, arguments, environ) != 0 ||
        waitpid(child, &end, 0) != child)
        return 1;
    return WEXITSTATUS(end);
}
