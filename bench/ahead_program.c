#include "bench/ahead_program.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "bench/direct.h"
#include "server/base/digest.h"

/* A tensor-product contraction and a point-wise function, unrolled for each order of element. */
#define OPERATOR_HEADER                                                                       \
    "template <int IN, int OUT, int STRIDE>\n"                                                \
    "inline __device__ void contract(const double *basis, const double *in, double *out) {\n" \
    "  _Pragma(\"unroll\") for (int line = 0; line < STRIDE; line++)\n"                       \
    "    _Pragma(\"unroll\") for (int i = 0; i < OUT; i++) {\n"                               \
    "      double sum = 0;\n"                                                                 \
    "      _Pragma(\"unroll\") for (int j = 0; j < IN; j++)\n"                                \
    "        sum += basis[i * IN + j] * in[line * IN + j];\n"                                 \
    "      out[i * STRIDE + line] = sum;\n"                                                   \
    "    }\n"                                                                                 \
    "}\n"                                                                                     \
    "inline __device__ double flux(double u, double weight) {\n"                              \
    "  return weight * u * (%d.5 + FIELD * sqrt(1 + u * u));\n"                               \
    "}\n"

#define OPERATOR_SOURCE                                                                          \
    "#define P_1D %d\n#define Q_1D (P_1D + 1)\n#define FIELD %d\n#include \"%s/operator.h\"\n"   \
    "extern \"C\" __global__ void apply(const double *basis, const double *weights, double *u) " \
    "{\n"                                                                                        \
    "  double *element = u + P_1D * P_1D * (blockIdx.x * blockDim.x + threadIdx.x);\n"           \
    "  double half[P_1D * Q_1D], points[Q_1D * Q_1D];\n"                                         \
    "  contract<P_1D, Q_1D, P_1D>(basis, element, half);\n"                                      \
    "  contract<P_1D, Q_1D, Q_1D>(basis, half, points);\n"                                       \
    "  _Pragma(\"unroll\") for (int q = 0; q < Q_1D * Q_1D; q++)\n"                              \
    "    points[q] = flux(points[q], weights[q]);\n"                                             \
    "  contract<Q_1D, P_1D, Q_1D>(basis, points, half);\n"                                       \
    "  contract<Q_1D, P_1D, P_1D>(basis, half, element);\n"                                      \
    "}\n"

enum { LOWEST_ORDER = 2, ORDERS = 6, OTHER_KERNELS = 1002, SHUFFLE_SEED = 1 };

void ahead_program_write_header(int edition)
{
    harness_write("operator.h", text(OPERATOR_HEADER, edition));
}

static struct kernel make_kernel(const char *kind, int number)
{
    char *directory = getcwd(NULL, 0);
    struct kernel kernel = {
        .source = text(OPERATOR_SOURCE, LOWEST_ORDER + number % ORDERS, number, directory),
        .options = {"-default-device", getenv("PROGRAM_TARGET"), text("-DSLEEP=%s", kind)},
    };
    free(directory);
    return kernel;
}

static int *make_order(int count, const char *order)
{
    int *numbers = calloc((size_t)count, sizeof *numbers);
    if (!numbers)
        die("out of memory");
    unsigned seed = SHUFFLE_SEED;
    for (int i = 0; i < count; i++) {
        numbers[i] = i;
        if (i && strcmp(order, "diverging") == 0)
            numbers[i] += OTHER_KERNELS;
        if (strcmp(order, "shuffled") == 0) {
            int other = rand_r(&seed) % (i + 1);
            numbers[i] = numbers[other];
            numbers[other] = i;
        }
    }
    return numbers;
}

int ahead_program_run(char **arguments)
{
    const struct direct *nvrtc = direct_load_nvrtc(getenv("PROGRAM_TOOLKIT"));
    int count = (int)strtol(arguments[1], NULL, 10);
    int *numbers = make_order(count, arguments[2]);
    struct buffer code = {0};
    for (int i = 0; i < count; i++) {
        struct kernel kernel = make_kernel(arguments[0], numbers[i]);
        time_direct(nvrtc, &kernel, &code);
        struct digest digest = digest_of(buffer_span(&code));
        puts(digest_hex(&digest).text);
    }
    buffer_free(&code);
    free(numbers);
    return EXIT_SUCCESS;
}
