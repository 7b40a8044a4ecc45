/* `make test-gpu`: runs kernels that warmjit has compiled and linked, from a miss and from a hit,
 * and checks the numbers. Without a GPU, each test still builds its kernel, and then skips.
 *
 *     test_gpu physics.o */
#include <stdio.h>
#include <stdlib.h>
#include <warmjit/warmjit.h>

#include "tests/gpu/driver.h"
#include "tests/testing.h"

enum { COUNT = 64 };

struct vendor {
    struct gpu gpu;
    bool present;
    const char *stand_in; /* the target to build for when no GPU is present */
};

static struct vendor cuda = {.stand_in = "sm_90"};
static struct vendor hip = {.stand_in = "gfx90a"};
static const char *physics_object;

/* Every kernel here takes an array of floats, and sets x to 12345 + 2x. */
static const char direct[] = "template <class T> __global__ void apply(T *x)\n"
                             "{ x[threadIdx.x] = BASE + 2 * x[threadIdx.x]; }";
static const char entry[] = "extern \"C\" __device__ float conductivity(float);\n"
                            "template <class T> __global__ void apply(T *x)\n"
                            "{ x[threadIdx.x] = conductivity(x[threadIdx.x]); }";
static const char function[] =
    "extern \"C\" __device__ float conductivity(float t) { return BASE + 2 * t; }";

static void check_numbers(const struct gpu *gpu, const wj_result *result)
{
    float values[COUNT];
    for (int i = 0; i < COUNT; i++)
        values[i] = (float)i;
    void *module, *kernel;
    uint64_t memory;
    assert_int_equal(gpu->load(&module, wj_result_code(result, NULL)), 0);
    assert_int_equal(gpu->function(&kernel, module, wj_result_lowered_name(result, 0)), 0);
    assert_int_equal(gpu->allocate(&memory, sizeof values), 0);
    assert_int_equal(gpu->upload(memory, values, sizeof values), 0);
    assert_int_equal(gpu->launch(kernel, 1, 1, 1, COUNT, 1, 1, 0, NULL, (void *[]){&memory}, NULL),
                     0);
    assert_int_equal(gpu->download(values, memory, sizeof values), 0);
    for (int i = 0; i < COUNT; i++)
        assert_float_equal(values[i], 12345.0F + 2.0F * (float)i, 0);
}

/* Builds `request` as a miss and as a hit, and runs both kernels if a GPU is present. Frees
 * `request`. */
static void build_and_run(const struct vendor *vendor, wj_request *request)
{
    wj_request_set_arch(request, vendor->present ? vendor->gpu.target : vendor->stand_in);
    for (int round = 0; round < 2; round++) {
        wj_result *result = wj_compile(request, WJ_FOREVER);
        if (wj_result_status(result) == WJ_ERROR_TOOLCHAIN && !vendor->present) {
            wj_result_free(result);
            break;
        }
        if (wj_result_status(result) != WJ_OK)
            fail_msg("%s%s", wj_result_log(result), wj_result_message(result));
        assert_int_equal(wj_result_cache(result), round ? WJ_CACHE_HIT : WJ_CACHE_MISS);
        if (vendor->present)
            check_numbers(&vendor->gpu, result);
        wj_result_free(result);
    }
    wj_request_free(request);
    if (!vendor->present)
        skip();
}

static wj_request *request_for(const char *source)
{
    wj_request *request = wj_request_new("k.cu", source);
    wj_request_add_define(request, "BASE", "12345.0f");
    if (source != function)
        wj_request_add_name_expression(request, "apply<float>");
    return request;
}

static void add_unit(wj_request *link, const char *source)
{
    wj_request *unit = request_for(source);
    wj_request_add_unit(link, unit);
    wj_request_free(unit);
}

static void compiled(void **vendor)
{
    build_and_run(*vendor, request_for(direct));
}

static void compiled_to_ptx(void **vendor)
{
    wj_request *request = request_for(direct);
    wj_request_add_option(request, "-DAS_PTX");
    wj_request_add_output(request, WJ_OUTPUT_PTX);
    build_and_run(*vendor, request);
}

static void linked_from_units(void **vendor)
{
    wj_request *link = wj_request_new_link();
    add_unit(link, entry);
    add_unit(link, function);
    build_and_run(*vendor, link);
}

static void link_with_object(const struct vendor *vendor, bool lto)
{
    wj_request *link = wj_request_new_link();
    wj_request_set_lto(link, lto);
    add_unit(link, entry);
    wj_request_add_input_file(link, physics_object);
    build_and_run(vendor, link);
}

static void linked_with_an_object(void **vendor)
{
    link_with_object(*vendor, false);
}

static void linked_with_an_object_and_lto(void **vendor)
{
    link_with_object(*vendor, true);
}

#define ON(vendor, test)                                \
    {                                                   \
#vendor ": " #test, test, NULL, NULL, &(vendor) \
    }

int main(int argc, char **argv)
{
    if (argc != 2 || !getenv("WARMJIT_DIR")) {
        fputs("usage: WARMJIT_DIR=EMPTY_DIRECTORY test_gpu physics.o\n", stderr);
        return 2;
    }
    physics_object = argv[1];
    cuda.present = gpu_open_cuda(&cuda.gpu);
    hip.present = gpu_open_hip(&hip.gpu);
    printf("NVIDIA GPU: %s\nAMD GPU: %s\n",
           cuda.present ? cuda.gpu.target : "none, so no kernel is run",
           hip.present ? hip.gpu.target : "none, so no kernel is run");
    const struct CMUnitTest tests[] = {
        ON(cuda, compiled),
        ON(cuda, compiled_to_ptx),
        ON(cuda, linked_from_units),
        ON(cuda, linked_with_an_object),
        ON(cuda, linked_with_an_object_and_lto),
        ON(hip, compiled),
        ON(hip, linked_from_units),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
