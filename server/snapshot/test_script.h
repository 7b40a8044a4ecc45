/* What the self-test (self_test.h) compiles. A script is a list of compiles, which the test goes
 * through once for each set of features that it tries. */
#ifndef SERVER_SNAPSHOT_TEST_SCRIPT_H
#define SERVER_SNAPSHOT_TEST_SCRIPT_H

#include "protocol/request.h"

/* What must come of a compile. */
enum test_demand {
    MUST_BUILD,   /* the compile leaves a snapshot, and may stop there */
    MUST_DECLINE, /* the worker sees that the snapshot does not fit */
    MUST_COMPILE, /* the staged compile succeeds */
    MUST_EQUAL,   /* a plain compile gives the answer of the compile before it */
};

struct test_compile {
    enum test_demand demand;
    bool starts_afresh; /* the compile has no snapshot; any other staged compile must have one */
};

/* What the compiles of a trial have in common. */
struct test_setting {
    const struct request *sample; /* a request of a user's for the compiler on trial */
    struct span test_option;      /* see toolchain_test_option() */
    unsigned features;            /* on trial; see enum trust */
};

struct test_script {
    const unsigned *trials; /* the sets of features to try, starting with TRUST_ALL */
    size_t trial_count;
    const struct test_compile *compiles;
    size_t compile_count;
    bool must_warn; /* each compile that succeeds has a warning */
    /* Writes the request of the compile at `index`, as request_put() does. Returns false, and
     * writes nothing, if that compile does not apply. The first compile always applies. */
    bool (*put_request)(struct writer *writer, size_t index, const struct test_setting *setting);
};

extern const struct test_script library_test_script, nvcc_test_script, hipcc_test_script;

#endif
