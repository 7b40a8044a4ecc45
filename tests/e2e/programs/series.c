/* Usage: series SOURCE...
 * Compiles each source text in turn with NVRTC, and prints each PTX with its closing NUL. */
#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    static char ptx[1 << 16];
    for (int i = 1; i < argc; i++) {
        nvrtcProgram program;
        size_t size;
        if (nvrtcCreateProgram(&program, argv[i], "k.cu", 0, NULL, NULL) ||
            nvrtcCompileProgram(program, 2, (const char *[]){"-arch=compute_80", "--minimal"}) ||
            nvrtcGetPTXSize(program, &size) || size > sizeof ptx || nvrtcGetPTX(program, ptx) ||
            nvrtcDestroyProgram(&program))
            return EXIT_FAILURE;
        fwrite(ptx, 1, size, stdout);
    }
    return EXIT_SUCCESS;
}
