#include "client/cli/command.h"

const struct command *const commands[] = {
    &command_compile, &command_link,    &command_run,        &command_nvcc,
    &command_env,     &command_report,  &command_warm,       &command_export,
    &command_import,  &command_expand,  &command_wrap,       &command_hipify,
    &command_start,   &command_stop,    &command_status,     &command_stats,
    &command_ls,      &command_explain, &command_gc,         &command_clear,
    &command_verify,  &command_doctor,  &command_completion, NULL,
};
