/* Tests libwarmjit's public API, with a real daemon and the real NVRTC. Each test has its own
 * cache. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <warmjit/warmjit.h>

#include "common/files.h"
#include "common/places.h"
#include "tests/testing.h"

enum { MANY = 24, THREADS = 12 };

static char directory[PATH_MAX];

static int run_cli(const char *command)
{
    pid_t pid;
    int status = -1;
    if (!posix_spawn(&pid, WARMJIT_CLI, NULL, NULL, (char *[]){"warmjit", (char *)command, NULL},
                     environ))
        waitpid(pid, &status, 0);
    return status;
}

static int set_up(void **state)
{
    (void)state;
    path_format(directory, "/tmp/warmjit-test-XXXXXX");
    return !mkdtemp(directory) || setenv("WARMJIT_DIR", directory, 1) ||
           setenv("WARMJIT_REMOTE", "none", 1) || setenv("WARMJIT_STRICT", "1", 1) ||
           chdir(directory);
}

static int tear_down(void **state)
{
    (void)state;
    unsetenv("WARMJIT_BINDIR");
    unsetenv("WARMJIT_DISABLE");
    unsetenv("WARMJIT_PATIENCE");
    setenv("WARMJIT_DIR", directory, 1);
    int status = run_cli("stop");
    directory_remove(directory);
    return status;
}

static pid_t daemon_pid(void)
{
    struct places places;
    struct error error;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    struct ucred peer = {0};
    assert_true(places_find(&places, &error));
    memcpy(address.sun_path, places.socket, sizeof address.sun_path);
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    assert_int_equal(connect(fd, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}), 0);
    close(fd);
    return peer.pid;
}

/* Returns a request for a kernel whose PTX contains the constant 7000000 + `number`. */
static wj_request *numbered(int number)
{
    char text[16];
    snprintf(text, sizeof text, "%d", 7000000 + number);
    wj_request *request = wj_request_new("k.cu", "__global__ void k(int *p) { *p = N; }");
    wj_request_set_arch(request, "compute_80");
    wj_request_add_define(request, "N", text);
    return request;
}

/* Returns whether `result` is the kernel of numbered(number), and frees `result`. Asserts nothing,
 * so that threads and child processes can call this function. */
static bool shows(wj_result *result, int number)
{
    char text[16];
    snprintf(text, sizeof text, "%d", 7000000 + number);
    const char *ptx = wj_result_output(result, WJ_OUTPUT_PTX, NULL);
    bool found = ptx && strstr(ptx, text);
    if (!found)
        fprintf(stderr, "no kernel %d: %s\n", number, wj_result_message(result));
    wj_result_free(result);
    return found;
}

static wj_result *compile_numbered(int number, int timeout)
{
    wj_request *request = numbered(number);
    wj_result *result = wj_compile(request, timeout);
    wj_request_free(request);
    return result;
}

static wj_job *submit_numbered(wj_batch *batch, int number)
{
    wj_request *request = numbered(number);
    wj_job *job = wj_submit(batch, request);
    wj_request_free(request);
    return job;
}

static void assert_kernel(int number, wj_cache cache)
{
    wj_result *result = compile_numbered(number, WJ_FOREVER);
    assert_int_equal(wj_result_cache(result), cache);
    assert_true(shows(result, number));
}

/* Asserts that `request` fails with `status` and a message that contains `message`. Frees
 * `request`. */
static void assert_failure(wj_request *request, wj_status status, const char *message)
{
    wj_result *result = wj_compile(request, WJ_FOREVER);
    assert_int_equal(wj_result_status(result), status);
    assert_contains(wj_result_message(result), message);
    assert_null(wj_result_code(result, NULL));
    wj_result_free(result);
    wj_request_free(request);
}

static void a_result_has_all_that_was_asked_for(void **state)
{
    (void)state;
    wj_request *request = wj_request_new(NULL, "#include \"h\"\n#warning look\n");
    wj_request_set_arch(request, "sm_80");
    wj_request_add_header(request, "h", "template <class T> __global__ void k(T *p) { *p = 1; }");
    wj_request_add_name_expression(request, "k<int>");
    wj_request_add_name_expression(request, "k<float>");
    for (int outputs = 1; outputs <= 2; outputs++) {
        size_t size;
        wj_result *result = wj_compile(request, WJ_FOREVER);
        assert_int_equal(wj_result_cache(result), outputs == 1 ? WJ_CACHE_MISS : WJ_CACHE_HIT);
        assert_int_equal(wj_result_compiler_status(result), 0);
        assert_memory_equal(wj_result_code(result, &size), "\177ELF", 4);
        assert_int_equal((uintptr_t)wj_result_code(result, NULL) % _Alignof(max_align_t), 0);
        assert_int_equal(wj_result_output(result, WJ_OUTPUT_PTX, NULL) != NULL, outputs == 2);
        assert_contains(wj_result_log(result), "default_program(2): warning");
        assert_string_equal(wj_result_lowered_name(result, 0), "_Z1kIiEvPT_");
        assert_string_equal(wj_result_lowered_name(result, 1), "_Z1kIfEvPT_");
        assert_null(wj_result_lowered_name(result, 2));
        assert_true(wj_result_compile_seconds(result) > 0);
        wj_result_free(result);
        wj_request_add_output(request, WJ_OUTPUT_CUBIN);
        wj_request_add_output(request, WJ_OUTPUT_PTX);
    }
    wj_request_free(request);
}

static void each_kind_of_failure_has_its_status(void **state)
{
    (void)state;
    assert_failure(wj_request_new("k.cu", "nonsense"), WJ_ERROR_COMPILE, "does not compile");
    assert_failure(wj_request_new("k.cu", NULL), WJ_ERROR_USAGE, "the source is NULL");
    assert_failure(NULL, WJ_ERROR_MEMORY, "out of memory");
    wj_request *request = numbered(1);
    assert_int_equal(wj_request_set_arch(request, "volta"), WJ_ERROR_USAGE);
    assert_int_equal(wj_request_add_option(request, NULL), WJ_ERROR_USAGE);
    assert_failure(request, WJ_ERROR_USAGE, "unknown target volta");
    request = numbered(1);
    wj_request_add_option(request, "--no-such-option");
    assert_failure(request, WJ_ERROR_USAGE, "refused an option");
    request = numbered(1);
    wj_request_set_library(request, "/nowhere/libnvrtc.so");
    assert_failure(request, WJ_ERROR_TOOLCHAIN, "/nowhere/libnvrtc.so");
}

static wj_request *numbered_for(const char *compiler)
{
    wj_request *request = numbered(1);
    wj_request_set_compiler(request, compiler);
    return request;
}

static void a_request_goes_to_the_compiler_that_it_names(void **state)
{
    (void)state;
    assert_failure(numbered_for("icc"), WJ_ERROR_USAGE,
                   "unknown compiler icc; expected one of nvrtc");
    assert_failure(numbered_for("nvjitlink"), WJ_ERROR_USAGE, "is only a linker");
    wj_request *request = numbered_for("nvrtc");
    wj_request_set_arch(request, "gfx90a"); /* the target alone would choose hiprtc */
    assert_failure(request, WJ_ERROR_USAGE, "unknown target gfx90a; NVRTC");
}

static void a_batch_is_awaited_in_any_order(void **state)
{
    (void)state;
    wj_batch *batch = wj_batch_new();
    wj_job *jobs[MANY];
    for (int i = 0; i < MANY; i++)
        jobs[i] = submit_numbered(batch, i / 2);
    int misses = 0;
    for (int i = MANY - 1; i > 1; i--) {
        wj_result *result = wj_wait(jobs[i], WJ_FOREVER);
        misses += wj_result_cache(result) == WJ_CACHE_MISS;
        assert_true(shows(result, i / 2));
    }
    assert_int_equal(misses, MANY / 2 - 1);
    wj_batch_free(batch); /* two jobs are still in the batch */
}

static void more_than_the_sockets_hold_can_be_in_flight(void **state)
{
    (void)state;
    enum { COUNT = 20000 };
    static wj_job *jobs[COUNT];
    assert_kernel(1, WJ_CACHE_MISS);
    wj_batch *batch = wj_batch_new();
    for (int i = 0; i < COUNT; i++)
        jobs[i] = submit_numbered(batch, 1);
    for (int i = 0; i < COUNT; i++)
        assert_true(shows(wj_wait(jobs[i], WJ_FOREVER), 1));
    wj_batch_free(batch);
}

static void a_time_out_loses_nothing(void **state)
{
    (void)state;
    assert_int_equal(run_cli("start"), 0);
    pid_t daemon = daemon_pid();
    kill(daemon, SIGSTOP);
    wj_batch *batch = wj_batch_new();
    wj_job *job = submit_numbered(batch, 1);
    wj_result *early = wj_wait(job, 0);
    wj_result *late = compile_numbered(2, 20);
    kill(daemon, SIGCONT);
    assert_null(early);
    assert_int_equal(wj_result_status(late), WJ_ERROR_TIMEOUT);
    assert_true(shows(wj_wait(job, WJ_FOREVER), 1));
    assert_true(shows(compile_numbered(2, WJ_FOREVER), 2));
    wj_result_free(late);
    wj_batch_free(batch);
}

static void jobs_are_sent_again_when_the_daemon_is_killed(void **state)
{
    (void)state;
    assert_kernel(0, WJ_CACHE_MISS);
    pid_t daemon = daemon_pid();
    kill(daemon, SIGSTOP);
    wj_batch *batch = wj_batch_new();
    wj_job *jobs[] = {submit_numbered(batch, 1), submit_numbered(batch, 2)};
    kill(daemon, SIGKILL);
    assert_true(shows(wj_wait(jobs[1], WJ_FOREVER), 2));
    assert_true(shows(wj_wait(jobs[0], WJ_FOREVER), 1));
    assert_kernel(0, WJ_CACHE_HIT);
    wj_batch_free(batch);
}

static void a_hung_daemon_is_given_up_on(void **state)
{
    (void)state;
    assert_int_equal(run_cli("start"), 0);
    unsetenv("WARMJIT_STRICT");
    setenv("WARMJIT_PATIENCE", "1s", 1);
    pid_t daemon = daemon_pid();
    kill(daemon, SIGSTOP);
    wj_result *result = compile_numbered(1, WJ_FOREVER);
    kill(daemon, SIGCONT);
    assert_int_equal(wj_result_cache(result), WJ_CACHE_BYPASS);
    assert_contains(wj_result_warning(result), "has not answered");
    assert_true(shows(result, 1));
}

static void without_a_daemon_polling_still_finishes(void **state)
{
    (void)state;
    setenv("WARMJIT_DISABLE", "1", 1);
    wj_batch *batch = wj_batch_new();
    wj_job *job = submit_numbered(batch, 1);
    /* Nothing waits for this second job again, so wj_batch_free() must end the job's worker. */
    assert_null(wj_wait(submit_numbered(batch, 2), 0));
    wj_result *result;
    while (!(result = wj_wait(job, 1)))
        continue;
    assert_int_equal(wj_result_cache(result), WJ_CACHE_BYPASS);
    assert_true(shows(result, 1));
    wj_batch_free(batch);
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1); /* no child is left, running or dead */
}

static void *compile_in_thread(void *failures)
{
    for (int i = 0; i < 50; i++)
        *(int *)failures += !shows(compile_numbered(i % 5, WJ_FOREVER), i % 5);
    return NULL;
}

static void threads_and_their_forks_do_not_mix_up_answers(void **state)
{
    (void)state;
    pthread_t threads[THREADS];
    int failures[THREADS] = {0};
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, compile_in_thread, &failures[i]), 0);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        assert_int_equal(failures[i], 0);
    }
    wj_batch *batch = wj_batch_new();
    wj_job *inherited = submit_numbered(batch, 9);
    for (int i = 0; i < 4; i++) {
        if (fork() == 0) {
            compile_in_thread(&failures[0]);
            _exit(failures[0] + !shows(wj_wait(inherited, WJ_FOREVER), 9));
        }
    }
    compile_in_thread(&failures[0]);
    for (int i = 0, status = -1; i < 4; i++)
        assert_true(wait(&status) > 0 && status == 0);
    assert_int_equal(failures[0], 0);
    assert_true(shows(wj_wait(inherited, WJ_FOREVER), 9));
    wj_batch_free(batch);
}

static void a_descriptor_that_the_program_reused_is_left_alone(void **state)
{
    (void)state;
    enum { FIRST = 3, LAST = 64 };
    assert_kernel(1, WJ_CACHE_MISS);
    if (fork() == 0) {
        bool ok = shows(compile_numbered(1, WJ_FOREVER), 1);
        int file = open("precious", O_RDWR | O_CREAT, 0600);
        for (int fd = FIRST; fd <= LAST; fd++)
            dup2(file, fd);
        ok &= shows(compile_numbered(1, WJ_FOREVER), 1);
        for (int fd = FIRST; fd <= LAST; fd++)
            ok &= lseek(fd, 0, SEEK_END) == 0;
        _exit(!ok);
    }
    int status = -1;
    assert_true(wait(&status) > 0 && status == 0);
}

static void time_spent_elsewhere_is_not_the_daemons_silence(void **state)
{
    (void)state;
    setenv("WARMJIT_PATIENCE", "1s", 1);
    wj_batch *batch = wj_batch_new();
    wj_job *job = submit_numbered(batch, 1);
    nanosleep(&(struct timespec){1, 200000000}, NULL);
    if (fork() == 0)
        _exit(!shows(wj_wait(job, WJ_FOREVER), 1));
    int status = -1;
    assert_true(wait(&status) > 0 && status == 0);
    assert_true(shows(wj_wait(job, WJ_FOREVER), 1));
    wj_batch_free(batch);
}

static void a_link_takes_memory_files_and_units(void **state)
{
    (void)state;
    wj_request *link = wj_request_new_link();
    wj_request_set_arch(link, "sm_80");
    wj_request_set_lto(link, 1);
    wj_request_add_output(link, WJ_OUTPUT_PTX);
    wj_request *entry =
        wj_request_new("entry.cu", "__device__ int f();\n"
                                   "template <int> __global__ void k(int *p) { *p = f(); }");
    wj_request_add_name_expression(entry, "k<1>");
    wj_request_add_unit(link, entry);
    wj_request_free(entry);
    wj_request_add_input_file(link, "f.ltoir");
    for (int number = 1; number <= 2; number++) {
        struct span code;
        wj_request *function = wj_request_new("f.cu", "__device__ int f() { return 7000000 + N; }");
        wj_request_set_arch(function, "sm_80");
        wj_request_add_define(function, "N", number == 1 ? "1" : "2");
        wj_request_add_output(function, WJ_OUTPUT_LTOIR);
        wj_result *compiled = wj_compile(function, WJ_FOREVER);
        code.data = wj_result_code(compiled, &code.size);
        assert_true(file_replace("f.ltoir", code));
        wj_result *linked = wj_compile(link, WJ_FOREVER); /* reads f.ltoir again */
        assert_string_equal(wj_result_lowered_name(linked, 0), "_Z1kILi1EEvPi");
        assert_true(shows(linked, number));
        if (number == 2)
            wj_request_add_input(link, NULL, code.data, code.size);
        wj_result_free(compiled);
        wj_request_free(function);
    }
    assert_failure(link, WJ_ERROR_COMPILE, "does not compile or link"); /* f is defined twice */
    assert_failure(wj_request_new_link(), WJ_ERROR_USAGE, "a link needs an input");
    link = wj_request_new_link();
    wj_request_add_define(link, "N", NULL);
    assert_failure(link, WJ_ERROR_USAGE, "has no place in a link");
}

static void a_removed_working_directory_still_gets_its_kernel(void **state)
{
    (void)state;
    assert_true(mkdir("gone", 0700) == 0 && chdir("gone") == 0 && rmdir("../gone") == 0);
    wj_result *result = compile_numbered(1, WJ_FOREVER);
    assert_int_equal(chdir(directory), 0);
    assert_contains(wj_result_warning(result), "working directory has been removed");
    assert_true(shows(result, 1));
}

/* Compiles `request`, and returns whether the first output contains `part`. Does not free
 * `request`. */
static bool gives(const wj_request *request, const char *part)
{
    struct span output;
    wj_result *result = wj_compile(request, WJ_FOREVER);
    assert_string_equal(wj_result_log(result), "");
    assert_int_equal(wj_result_status(result), WJ_OK);
    output.data = wj_result_code(result, &output.size);
    bool found = span_contains(output, part);
    wj_result_free(result);
    return found;
}

static wj_request *for_ptx(const char *source)
{
    wj_request *request = wj_request_new("k.cu", source);
    wj_request_set_arch(request, "compute_80");
    return request;
}

static void standard_headers_come_when_asked_for(void **state)
{
    (void)state;
    static const char source[] =
        "#include <limits.h>\n__global__ void k(int *p) { *p = SHRT_MAX; }";
    assert_failure(for_ptx(source), WJ_ERROR_COMPILE, "try --std-headers");
    wj_request *request = for_ptx(source);
    assert_int_equal(wj_request_add_tool(request, WJ_TOOL_STD_HEADERS), WJ_OK);
    assert_true(gives(request, "32767"));
    wj_request_add_tool(request, (wj_tool)99);
    assert_failure(request, WJ_ERROR_USAGE, "is unknown");
}

static void one_request_has_a_view_of_each_kind(void **state)
{
    (void)state;
    wj_request *request =
        for_ptx("#include <stdint.h>\n#ifdef X\n#endif\nint i = __CUDA_ARCH__;\n");
    wj_request_add_tool(request, WJ_TOOL_STD_HEADERS);
    wj_request_set_view(request, WJ_VIEW_EXPANDED);
    assert_true(gives(request, "int i = 800;") && !gives(request, "uint_fast8_t"));
    wj_request_set_view(request, WJ_VIEW_EXPANDED_ALL);
    assert_true(gives(request, "uint_fast8_t"));
    wj_request_set_view(request, WJ_VIEW_SKIPPED);
    assert_true(gives(request, "k.cu:2-3: #ifdef X\n"));
    wj_request_set_view(request, (wj_view)99);
    assert_failure(request, WJ_ERROR_USAGE, "the view is unknown");
}

static void a_marked_function_gets_its_kernel(void **state)
{
    (void)state;
    wj_request *request = for_ptx("__device__ void DEVICE_LAUNCHABLE(f(const int *lo, const int "
                                  "*hi, int *p)) { *p = 7001; }");
    wj_request_add_tool(request, WJ_TOOL_WRAP);
    assert_true(gives(request, ".entry cuda_f("));
    wj_request_set_view(request, WJ_VIEW_REWRITTEN);
    assert_true(gives(request, "cuda_f") && gives(request, "7001"));
    wj_request_set_view(request, WJ_VIEW_KERNELS);
    assert_true(gives(request, "cuda_f") && !gives(request, "7001"));
    wj_request_free(request);

    request = for_ptx("__device__ void DEVICE_LAUNCHABLE(f(int no_bounds));");
    wj_request_add_tool(request, WJ_TOOL_WRAP);
    assert_failure(request, WJ_ERROR_COMPILE, "does not compile");
}

static void cuda_is_shown_as_hip(void **state)
{
    (void)state;
    wj_request *request = for_ptx("CHECK(cudaFree(p));");
    wj_request_set_view(request, WJ_VIEW_REWRITTEN);
    assert_true(gives(request, "CHECK(cudaFree(p));"));
    wj_request_add_tool(request, WJ_TOOL_HIPIFY);
    assert_true(gives(request, "CHECK(hipFree(p));"));
    wj_request_free(request);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_result_has_all_that_was_asked_for),
        TEST(each_kind_of_failure_has_its_status),
        TEST(a_request_goes_to_the_compiler_that_it_names),
        TEST(a_batch_is_awaited_in_any_order),
        TEST(more_than_the_sockets_hold_can_be_in_flight),
        TEST(a_time_out_loses_nothing),
        TEST(jobs_are_sent_again_when_the_daemon_is_killed),
        TEST(a_hung_daemon_is_given_up_on),
        TEST(without_a_daemon_polling_still_finishes),
        TEST(threads_and_their_forks_do_not_mix_up_answers),
        TEST(a_descriptor_that_the_program_reused_is_left_alone),
        TEST(time_spent_elsewhere_is_not_the_daemons_silence),
        TEST(a_link_takes_memory_files_and_units),
        TEST(a_removed_working_directory_still_gets_its_kernel),
        TEST(standard_headers_come_when_asked_for),
        TEST(one_request_has_a_view_of_each_kind),
        TEST(a_marked_function_gets_its_kernel),
        TEST(cuda_is_shown_as_hip),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
