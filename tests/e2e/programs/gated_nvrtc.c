/* A wrapper of the real NVRTC with which a test can hold each compile, and make it misbehave.
 *
 * With the option -DGATE=PATH, a compile connects to the socket at PATH before it starts and again
 * when it is done. The compile sends "< " or "> " and its options, and waits for one byte: 'a'
 * makes the compile abort, 'm' makes it use up memory, and any other byte lets it go on. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

typedef int compile_function(void *program, int count, const char *const *options);
typedef int create_function(void **program, const char *source, const char *name, int count,
                            void *texts, void *names);
compile_function nvrtcCompileProgram;
create_function nvrtcCreateProgram;

static void eat_memory(void)
{
    enum { MOUTHFUL = 16 << 20, MOUTHFULS = 64 };
    static void *volatile eaten;
    for (int i = 0; i < MOUTHFULS; i++) {
        eaten = malloc(MOUTHFUL);
        memset(eaten, 1, MOUTHFUL);
    }
    pause();
}

static void pass_gate(char side, int count, const char *const *options)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    for (int i = 0; i < count; i++)
        sscanf(options[i], "-DGATE=%107s", address.sun_path);
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    char order = 0;
    if (address.sun_path[0] && connect(fd, (struct sockaddr *)&address, sizeof address) == 0) {
        dprintf(fd, "%c", side);
        for (int i = 0; i < count; i++)
            dprintf(fd, " %s", options[i]);
        dprintf(fd, "\n");
        recv(fd, &order, 1, 0);
    }
    close(fd);
    if (order == 'a')
        abort();
    if (order == 'm')
        eat_memory();
}

/* The shim identifies a program's NVRTC as the library that defines this function. */
int nvrtcCreateProgram(void **program, const char *source, const char *name, int count, void *texts,
                       void *names)
{
    create_function *real;
    *(void **)&real = dlsym(dlopen(REAL_LIBRARY, RTLD_NOW), "nvrtcCreateProgram");
    return real(program, source, name, count, texts, names);
}

int nvrtcCompileProgram(void *program, int count, const char *const *options)
{
    compile_function *real;
    *(void **)&real = dlsym(dlopen(REAL_LIBRARY, RTLD_NOW), "nvrtcCompileProgram");
    pass_gate('<', count, options);
    int status = real(program, count, options);
    pass_gate('>', count, options);
    return status;
}
