/* An MPI program that uses NVRTC as libCEED does: linked to NVRTC, with no program name, and with
 * the user's code included by absolute path. Each rank prints the constant that each kernel stores.
 *
 *     ceed /path/to/user.h */
#include <mpi.h>
#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { KERNELS = 3 };

static long build(const char *header, int number)
{
    char source[4096];
    char define[32];
    snprintf(define, sizeof define, "-DCEED_Q_VLA=%d", number);
    snprintf(
        source, sizeof source,
        "#define P_1D 4\n#include \"%s\"\n"
        "extern \"C\" __global__ void apply(int32_t *x) { *x = 7000000 + user() + CEED_Q_VLA; }\n",
        header);
    const char *options[] = {"-default-device", "-arch=sm_80", "-Dint32_t=int",
                             "-DCEED_RUNNING_JIT_PASS=1", define};
    nvrtcProgram program;
    size_t size;
    if (nvrtcCreateProgram(&program, source, NULL, 0, NULL, NULL) ||
        nvrtcCompileProgram(program, sizeof options / sizeof *options, options) ||
        nvrtcGetPTXSize(program, &size))
        return -1;
    char *ptx = malloc(size);
    const char *found = nvrtcGetPTX(program, ptx) ? NULL : strstr(ptx, ", 700");
    long constant = found ? strtol(found + 2, NULL, 10) : -1;
    free(ptx);
    nvrtcDestroyProgram(&program);
    return constant;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int number = 0; number < KERNELS; number++)
        printf("%ld\n", build(argv[1], number));
    return MPI_Finalize();
}
