/* The group `s3`: what a new node asks of an object store, and what checking signatures costs. The
 * store is MinIO on loopback, so a fetch has none of a network's delay. */
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/groups.h"
#include "bench/kernels.h"
#include "bench/relay.h"
#include "common/files.h"

#define MINIO ".deps/minio/bin/minio"
#define ACCESS_KEY "benchmark"

enum { FETCHED_KERNELS = 40, FETCH_ROUNDS = 10, HIT_ROUNDS = 10000 };

static void use_port(unsigned port)
{
    setenv("AWS_ENDPOINT_URL_S3", text("http://127.0.0.1:%u", port), 1);
}

/* Starts MinIO with the bucket "kernels", makes that the remote cache, and returns the process. */
static pid_t start_minio(unsigned *port)
{
    close(loopback_listen(port));
    directory_create("minio/kernels");
    pid_t pid = fork();
    if (pid < 0)
        die("cannot start MinIO");
    if (!pid) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        execle(harness_source(MINIO), "minio", "server", "--quiet", "--address",
               text("127.0.0.1:%u", *port), "minio", NULL,
               WORDS("MINIO_ROOT_USER=" ACCESS_KEY, "MINIO_ROOT_PASSWORD=" ACCESS_KEY,
                     "MINIO_UPDATE=off", "MINIO_BROWSER=off", "MINIO_CALLHOME_ENABLE=off",
                     text("HOME=%s", getenv("PWD"))));
        _exit(EXIT_FAILURE);
    }
    use_port(*port);
    setenv("AWS_ACCESS_KEY_ID", ACCESS_KEY, 1);
    setenv("AWS_SECRET_ACCESS_KEY", ACCESS_KEY, 1);
    setenv("AWS_REGION", "us-east-1", 1);
    unsetenv("AWS_SESSION_TOKEN");
    unsetenv("http_proxy");
    setenv("WARMJIT_REMOTE", "s3://kernels", 1);
    int64_t deadline = clock_now() + 30 * SECOND;
    while (
        try_running(WORDS("sh", "-c", "\"$0\" clear --remote 2>&1", harness_built("bin/warmjit")),
                    NULL, NULL) < 0)
        if (clock_now() > deadline)
            die("MinIO does not answer");
    return pid;
}

static void end_process(pid_t pid)
{
    kill(pid, SIGKILL);
    waitpid(pid, NULL, 0);
}

/* ---- The load on the server. ---- */

struct load_on_server {
    uint64_t requests;
    uint64_t round_trips;
};

/* Serves `ranks` ranks on each of `nodes` new nodes, and counts until the daemons have exited. */
static struct load_on_server count_load(const struct relay *relay, const wj_request *request,
                                        int nodes, int ranks, uint64_t compiles)
{
    relay->counts->requests = relay->counts->round_trips = 0;
    for (int node = 0; node < nodes; node++) {
        harness_use_new_cache();
        time_ranks(request, ranks);
        if (harness_number(WORDS("stats"), "compiles") != compiles)
            die("the object store has not served as expected");
        WARMJIT("stop");
    }
    return (struct load_on_server){relay->counts->requests, relay->counts->round_trips};
}

static void load_on_server(unsigned port)
{
    struct relay relay = relay_start(port);
    use_port(relay.port);
    struct kernel first = make_saxpy(), second = make_saxpy();
    wj_request *requests[] = {request_for(&first), request_for(&second)};
    struct load_on_server miss = count_load(&relay, requests[0], 1, 1, 1);
    struct load_on_server crowded_miss = count_load(&relay, requests[1], 1, RANKS, 1);
    struct load_on_server hit = count_load(&relay, requests[0], 1, 1, 0);
    row_amount("A new node's first hit from S3", hit.round_trips, "The limit", 2, "round trips", 1);
    row_amount("Its requests for 64 ranks", count_load(&relay, requests[0], 1, RANKS, 0).requests,
               "For one rank", hit.requests, "requests", 1);
    row_amount("Its requests for 4 nodes", count_load(&relay, requests[0], 4, 1, 0).requests,
               "4 times one node", 4 * hit.requests, "requests", 1);
    row_amount("A miss's requests for 64 ranks", crowded_miss.requests, "For one rank",
               miss.requests, "requests", 1.3);
    wj_request_free(requests[0]);
    wj_request_free(requests[1]);
    end_process(relay.pid);
    use_port(port);
}

/* ---- Signatures. ---- */

/* A store, with the same kernels under two addresses: unsigned, and signed. */
struct twin_stores {
    const char *addresses[2];
    wj_request *requests[FETCHED_KERNELS];
};

static void use_twin(const struct twin_stores *stores, bool is_signed)
{
    setenv("WARMJIT_REMOTE", stores->addresses[is_signed], 1);
    unsetenv("WARMJIT_TRUSTED_KEYS");
    if (is_signed)
        setenv("WARMJIT_TRUSTED_KEYS", "public.pem", 1);
}

static void fill(struct twin_stores *stores)
{
    for (size_t i = 0; i < FETCHED_KERNELS; i++) {
        struct kernel kernel = make_saxpy();
        stores->requests[i] = request_for(&kernel);
    }
    for (int is_signed = 0; is_signed < 2; is_signed++) {
        use_twin(stores, is_signed);
        if (is_signed)
            setenv("WARMJIT_SIGNING_KEY", "private.pem", 1);
        WARMJIT("clear");
        for (size_t i = 0; i < FETCHED_KERNELS; i++)
            time_request(stores->requests[i], WJ_CACHE_MISS, NULL);
    }
    unsetenv("WARMJIT_SIGNING_KEY");
}

/* Each round starts a daemon with an empty cache, and fetches signed and unsigned kernels in turn.
 */
static void time_fetches(const char *where, struct twin_stores *stores)
{
    struct samples firsts[2] = {0}, fetches[2] = {0};
    fill(stores);
    for (size_t round = 0; round < 2 * FETCH_ROUNDS; round++) {
        WARMJIT("clear");
        WARMJIT("stop");
        WARMJIT("start");
        for (size_t i = 0; i < FETCHED_KERNELS; i++) {
            bool is_signed = (round + i) % 2;
            use_twin(stores, is_signed);
            int64_t time = time_request(stores->requests[i], WJ_CACHE_HIT, NULL);
            if (i == 0)
                sample_add(&firsts[is_signed], time);
            else if (i > 1)
                sample_add(&fetches[is_signed], time);
        }
    }
    row_within(text("A daemon's first fetch from %s, checking a signature", where),
               sample_median(&firsts[1]), "Unsigned", sample_median(&firsts[0]), 1.1);
    row_within(text("A later fetch from %s, checking a signature", where),
               sample_median(&fetches[1]), "Unsigned", sample_median(&fetches[0]), 1.1);
}

static void time_later_hits(const struct twin_stores *stores)
{
    struct samples hits[2] = {0};
    use_twin(stores, true);
    WARMJIT("clear");
    for (int round = 0; round < 2 * HIT_ROUNDS; round++) {
        bool is_trusting = round % 2 == 0;
        setenv("WARMJIT_TRUSTED_KEYS", is_trusting ? "public.pem" : "", 1);
        sample_add(&hits[is_trusting], time_request(stores->requests[0], WJ_CACHE_HIT, NULL));
    }
    row_within("A later hit, with WARMJIT_TRUSTED_KEYS", sample_median(&hits[1]), "Without",
               sample_median(&hits[0]), 1.03);
}

static void signatures(void)
{
    time_running(WORDS("openssl", "genpkey", "-algorithm", "ed25519", "-out", "private.pem"), NULL,
                 NULL);
    time_running(WORDS("openssl", "pkey", "-in", "private.pem", "-pubout", "-out", "public.pem"),
                 NULL, NULL);
    harness_use_cache("s3");
    struct twin_stores bucket = {.addresses = {"s3://kernels/plain", "s3://kernels/signed"}};
    struct twin_stores directory = {.addresses = {text("file://%s/plain", getenv("PWD")),
                                                  text("file://%s/signed", getenv("PWD"))}};
    time_fetches("S3", &bucket);
    time_fetches("a local directory", &directory);
    time_later_hits(&directory);
    for (size_t i = 0; i < FETCHED_KERNELS; i++) {
        wj_request_free(bucket.requests[i]);
        wj_request_free(directory.requests[i]);
    }
    unsetenv("WARMJIT_TRUSTED_KEYS");
}

void bench_object_store(void)
{
    if (access(harness_source(MINIO), X_OK) != 0) {
        row_skipped("Object stores and signatures", "there is no MinIO");
        return;
    }
    unsigned port;
    pid_t minio = start_minio(&port);
    WARMJIT("stop");
    setenv("WARMJIT_AHEAD", "0", 1); /* or kernels would be fetched before they are timed */
    load_on_server(port);
    signatures();
    unsetenv("WARMJIT_AHEAD");
    setenv("WARMJIT_REMOTE", "none", 1);
    end_process(minio);
}
