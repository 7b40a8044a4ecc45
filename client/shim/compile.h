/* Handlers for the compile calls that NVRTC and hiprtc have in common. */
#ifndef CLIENT_SHIM_COMPILE_H
#define CLIENT_SHIM_COMPILE_H

#include "client/shim/call.h"

handler handle_create_program, handle_name_expression, handle_compile, handle_lowered_name;

#endif
