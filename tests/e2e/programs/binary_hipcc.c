/* Behaves as hipcc does from ROCm 6 on, where it is a program: asks Clang for its version, runs a
 * command through the shell with the standard output in a pipe, and comments on a failure. CLANG is
 * the path of Clang. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#ifndef CLANG
#define CLANG "clang++"
#endif

static int run(const char *command, FILE *copy)
{
    FILE *output = popen(command, "r"); // NOLINT(cert-env33-c)
    if (!output)
        return EXIT_FAILURE;
    for (int c; (c = getc(output)) != EOF;)
        if (copy)
            putc(c, copy);
    int status = pclose(output);
    return WEXITSTATUS(status);
}

int main(int argc, char **argv)
{
    if (run(CLANG " --version", NULL) != 0)
        return EXIT_FAILURE;
    char *command;
    size_t size;
    FILE *text = open_memstream(&command, &size);
    fputs(CLANG " -O3 -x hip", text);
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--genco") == 0)
            fputs(" --cuda-device-only", text);
        else
            fprintf(text, " '%s'", argv[i]);
    }
    const char *more = getenv("HIPCC_COMPILE_FLAGS_APPEND");
    if (more)
        fprintf(text, " %s", more);
    fclose(text);
    int status = run(command, stdout);
    if (status)
        fprintf(stderr, "failed to execute:%s\n", command);
    return status;
}
