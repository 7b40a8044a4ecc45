#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "server/daemon/ahead/program_process.h"
#include "tests/testing.h"

enum { LONGEST_CHAIN = 8 };

/* Waits for `child`, and returns the child's exit status. */
static int status_of(pid_t child)
{
    int status;
    if (child < 0 || waitpid(child, &status, 0) != child || !WIFEXITED(status))
        return LONGEST_CHAIN;
    return WEXITSTATUS(status);
}

/* Starts a process for each of the `names`, each the child of the process before. The last process
 * is the client. Returns the name of the process that counts as the program. */
static const char *program_among(const char *const names[LONGEST_CHAIN])
{
    pid_t child = fork();
    if (child) {
        int index = status_of(child);
        if (index >= LONGEST_CHAIN)
            return "no process of the chain";
        return names[index];
    }
    pid_t chain[LONGEST_CHAIN] = {0};
    for (size_t i = 0; names[i]; i++) {
        prctl(PR_SET_NAME, names[i]);
        chain[i] = getpid();
        if (names[i + 1] && (child = fork()))
            _exit(status_of(child));
    }
    /* Another process asks, as the daemon does. qemu makes up a process's own /proc/PID/stat. */
    pid_t client = getpid();
    if ((child = fork()))
        _exit(status_of(child));
    pid_t program = program_process_of(client);
    int index = 0;
    while (index < LONGEST_CHAIN && chain[index] != program)
        index++;
    _exit(index);
}

#define PROGRAM_AMONG(...) program_among((const char *[LONGEST_CHAIN]){__VA_ARGS__})

static void a_build_tool_is_the_program_only_if_a_shell_has_started_the_tool(void **state)
{
    (void)state;
    assert_string_equal(PROGRAM_AMONG("bash", "make", "mpicc", "warmjit"), "make");
    assert_string_equal(PROGRAM_AMONG("bash", "python", "ninja", "warmjit"), "python");
    assert_string_equal(PROGRAM_AMONG("bash", "hipcc", "make", "warmjit"), "bash");
}

static void a_run_with_a_summary_leaves_its_command_as_the_program(void **state)
{
    (void)state;
    assert_string_equal(PROGRAM_AMONG("bash", "warmjit", "make", "warmjit"), "make");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_build_tool_is_the_program_only_if_a_shell_has_started_the_tool),
        cmocka_unit_test(a_run_with_a_summary_leaves_its_command_as_the_program),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
