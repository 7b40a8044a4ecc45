#include "protocol/runner.h"

const struct runner library_runner = {
    .id = RUNNER_LIBRARY,
    .is_in_public_api = true,
    .searches_for_library = true,
    .can_retarget = true,
    .takes_scratch_names = true,
    .takes_base_dirs = true,
    .can_repeat_compile = true,
};

const struct runner program_runner = {
    .id = RUNNER_PROGRAM,
    .takes_base_dirs = true,
    .can_repeat_compile = true,
    .caller_has_last_resort = true,
    .takes_command_line = true,
    .records_only_real_directory = true,
    .has_steps = true,
};

const struct runner caller_runner = {
    .id = RUNNER_CALLER,
    .caller_has_last_resort = true,
};
