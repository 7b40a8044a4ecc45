/* The functions for programs, fixed to nvcc's descriptor, for the nvcc lines of a warm plan. */
#ifndef CLIENT_CLI_NVCC_H
#define CLIENT_CLI_NVCC_H

#include "client/cli/program.h"

#define nvcc_command program_command
#define nvcc_request program_request
#define nvcc_locate(...) program_locate(&nvcc_program, __VA_ARGS__)
#define nvcc_command_read(command, ...) program_command_read(command, &nvcc_program, __VA_ARGS__)
#define nvcc_command_free program_command_free
#define nvcc_request_make program_request_build

#endif
