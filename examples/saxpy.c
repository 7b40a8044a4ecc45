/* The smallest use of libwarmjit: compiles a kernel, and reports whether the cache had it.
 *
 *     cc saxpy.c $(pkg-config --cflags --libs warmjit) */
#include <stdio.h>
#include <warmjit/warmjit.h>

static const char source[] = "template <class T> __global__ void saxpy(T a, const T *x, T *y)\n"
                             "{\n"
                             "    int i = blockIdx.x * BLOCK + threadIdx.x;\n"
                             "    y[i] += a * x[i];\n"
                             "}\n";

int main(void)
{
    wj_request *request = wj_request_new("saxpy.cu", source);
    wj_request_set_arch(request, "sm_90");
    wj_request_add_define(request, "BLOCK", "256");
    wj_request_add_name_expression(request, "saxpy<float>");
    wj_result *result = wj_compile(request, WJ_FOREVER);

    size_t size;
    const void *cubin = wj_result_code(result, &size); /* for cuModuleLoadData() */
    if (cubin)
        printf("%s: %zu bytes, %s\n", wj_result_lowered_name(result, 0), size,
               wj_result_cache(result) == WJ_CACHE_HIT ? "from the cache" : "just compiled");
    else
        fprintf(stderr, "%s%s\n", wj_result_log(result), wj_result_message(result));
    int status = cubin ? 0 : 1;

    wj_result_free(result);
    wj_request_free(request);
    return status;
}
