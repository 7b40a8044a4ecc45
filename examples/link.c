/* Compiles a small entry kernel at run time, and links it with a device function that was compiled
 * ahead of time. See physics.cu for the object file.
 *
 *     link physics.o sm_90 > kernel.cubin */
#include <stdio.h>
#include <warmjit/warmjit.h>

static const char entry[] = "extern \"C\" __device__ float conductivity(float temperature);\n"
                            "extern \"C\" __global__ void apply(float *values)\n"
                            "{\n"
                            "    for (int q = 0; q < POINTS; q++) {\n"
                            "        float *value = &values[threadIdx.x * POINTS + q];\n"
                            "        *value = conductivity(*value);\n"
                            "    }\n"
                            "}\n";

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: link OBJECT TARGET > CUBIN\n", stderr);
        return 2;
    }
    wj_request *kernel = wj_request_new("entry.cu", entry);
    wj_request_add_define(kernel, "POINTS", "4");

    wj_request *link = wj_request_new_link();
    wj_request_set_arch(link, argv[2]);
    wj_request_set_lto(link, 1); /* so that conductivity() is inlined */
    wj_request_add_unit(link, kernel);
    wj_request_add_input_file(link, argv[1]);
    wj_result *result = wj_compile(link, WJ_FOREVER);

    size_t size;
    const void *cubin = wj_result_code(result, &size);
    if (cubin)
        fwrite(cubin, 1, size, stdout);
    else
        fprintf(stderr, "%s%s\n", wj_result_log(result), wj_result_message(result));
    int status = cubin ? 0 : 1;

    wj_result_free(result);
    wj_request_free(link);
    wj_request_free(kernel);
    return status;
}
