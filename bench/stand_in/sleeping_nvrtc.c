/* A stand-in for NVRTC, which lets a small machine simulate many cores. A compile sleeps for the
 * milliseconds in its option -DSLEEP, and its code is its source and its options. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXPORT(type, name, ...)                                    \
    __attribute__((visibility("default"))) type name(__VA_ARGS__); \
    type name(__VA_ARGS__)

enum { SUCCESS, NOT_SUPPORTED = 3, CODE_LIMIT = 4096 };

struct program {
    char code[CODE_LIMIT];
};

EXPORT(int, nvrtcVersion, int *major, int *minor)
{
    *major = 12;
    *minor = 0;
    return SUCCESS;
}

EXPORT(const char *, nvrtcGetErrorString, int status)
{
    return status == SUCCESS ? "NVRTC_SUCCESS" : "NVRTC_ERROR_INVALID_INPUT";
}

EXPORT(int, nvrtcCreateProgram, struct program **program, const char *source)
{
    *program = calloc(1, sizeof **program);
    snprintf((*program)->code, CODE_LIMIT, "%s", source);
    return SUCCESS;
}

EXPORT(int, nvrtcDestroyProgram, struct program **program)
{
    free(*program);
    return SUCCESS;
}

EXPORT(int, nvrtcCompileProgram, struct program *program, int count, const char *const *options)
{
    for (int i = 0; i < count; i++) {
        if (strncmp(options[i], "-DSLEEP=", strlen("-DSLEEP=")) == 0)
            usleep(1000 * (useconds_t)strtoul(options[i] + strlen("-DSLEEP="), NULL, 10));
        strncat(program->code, options[i], CODE_LIMIT - 1 - strlen(program->code));
    }
    return SUCCESS;
}

EXPORT(int, nvrtcGetCUBINSize, struct program *program, size_t *size)
{
    *size = strlen(program->code) + 1;
    return SUCCESS;
}

EXPORT(int, nvrtcGetCUBIN, struct program *program, char *code)
{
    strcpy(code, program->code);
    return SUCCESS;
}

#define EMPTY_TEXT(what)                                                     \
    EXPORT(int, nvrtcGet##what##Size, struct program *program, size_t *size) \
    {                                                                        \
        (void)program;                                                       \
        *size = 1;                                                           \
        return SUCCESS;                                                      \
    }                                                                        \
    EXPORT(int, nvrtcGet##what, struct program *program, char *text)         \
    {                                                                        \
        (void)program;                                                       \
        *text = '\0';                                                        \
        return SUCCESS;                                                      \
    }
EMPTY_TEXT(ProgramLog)
EMPTY_TEXT(PTX)

EXPORT(int, nvrtcAddNameExpression, void)
{
    return NOT_SUPPORTED;
}

EXPORT(int, nvrtcGetLoweredName, void)
{
    return NOT_SUPPORTED;
}
