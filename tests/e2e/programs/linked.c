/* Linked to NVRTC and nvJitLink, and built either as a program or as a library with its own symbol
 * scope. Compiles and links from several threads and from a forked child, and prints a checksum of
 * each cubin. */
#include <nvJitLink.h>
#include <nvrtc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 4 };

static void *build(void *sum)
{
    static _Thread_local char ir[1 << 16], cubin[1 << 16];
    nvrtcProgram program;
    nvJitLinkHandle link;
    size_t size;
    if (nvrtcCreateProgram(&program, "__global__ void k(int *p) { *p = 1; }", "k.cu", 0, NULL,
                           NULL) ||
        nvrtcCompileProgram(program, 2, (const char *[]){"-arch=sm_80", "-dlto"}) ||
        nvrtcGetLTOIRSize(program, &size) || nvrtcGetLTOIR(program, ir) ||
        nvrtcDestroyProgram(&program) ||
        nvJitLinkCreate(&link, 2, (const char *[]){"-arch=sm_80", "-lto"}) ||
        nvJitLinkAddData(link, NVJITLINK_INPUT_LTOIR, ir, size, "k") || nvJitLinkComplete(link) ||
        nvJitLinkGetLinkedCubinSize(link, &size) || nvJitLinkGetLinkedCubin(link, cubin) ||
        nvJitLinkDestroy(&link))
        _exit(EXIT_FAILURE);
    for (size_t i = 0; i < size; i++)
        *(unsigned *)sum = *(unsigned *)sum * 31 + (unsigned char)cubin[i];
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    unsigned sums[THREADS + 1] = {0};
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, build, &sums[i]);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        dprintf(STDOUT_FILENO, "%u\n", sums[i]);
    }
    if (fork() == 0) {
        build(&sums[THREADS]);
        dprintf(STDOUT_FILENO, "%u\n", sums[THREADS]);
        _exit(EXIT_SUCCESS);
    }
    int status;
    return wait(&status) < 0 || status != 0;
}
