/* `warmjit nvcc`, as a subcommand with a help text of its own. */
#include "client/cli/command.h"
#include "client/cli/program.h"

static int run_nvcc(struct arguments *arguments)
{
    return program_run(&nvcc_program, arguments->items);
}

const struct command command_nvcc = {
    .name = "nvcc",
    .summary = "Run nvcc, with its compile served by the daemon",
    .synopsis = "ARGUMENT...",
    .description =
        "Takes nvcc's arguments, and gives nvcc's files, messages and exit status. In place of\n"
        "the word nvcc it takes the path of one, as launcher variables expect. --help is\n"
        "nvcc's too.\n\n"
        "    warmjit nvcc -cubin -arch=sm_90 k.cu\n"
        "    cmake -DCMAKE_CUDA_COMPILER_LAUNCHER=warmjit ..\n",
    .operands = COMPLETE_FILES,
    .run = run_nvcc,
};
