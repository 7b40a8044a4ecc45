/* The steps of Clang for HIP that spend their time on headers. Each is `clang -cc1`, which runs
 * once for each GPU and once for the host. The linker and the bundler spend their time on
 * loading LLVM, and so are paused at their start.
 *
 * A step that may pause has a source location for each byte of a much larger source
 * (server/worker/trace/preload/pause_in_clang.h). The locations keep their order, but not their
 * numbers. The numbers show in three places:
 *
 * - Bitcode holds the location of each piece of inline assembly. An object does not.
 * - Clang lists unused macros in the order of a hash of their locations.
 * - A very large unit runs out of locations a little earlier. */
#include "server/worker/snapshot/program/step_ops.h"

/* With these options, Clang stores bitcode or source locations in an object, or reads the whole
 * source before the headers. */
static const char *const unfit_options[] = {
    "-debug-info-kind", "-fembed-bitcode", "-ffat-lto-objects", "-fcoverage-mapping",
    "-fmodule",         "-include-pch",    "-fopenmp",          NULL};

static bool describe(const struct step_command *command, const struct request *request,
                     struct step_description *description)
{
    struct spans arguments = command->arguments;
    if (span_is(command->program, "lld") ||
        span_starts(command->program, span_of("clang-offload-bundler"))) {
        description->method = PAUSE_AT_START;
        return true;
    }
    if (arguments.count < 2 || !span_is(arguments.items[1], "-cc1")) {
        description->is_driver = true;
        return false;
    }
    description->method = PAUSE_IN_CLANG_BUFFER;
    if (!span_equal(arguments.items[arguments.count - 1], request->name))
        return false;
    if (!step_command_find(command, span_of("-emit-obj")))
        description->hindrance = "a step that writes bitcode, as under -fgpu-rdc, is not resumed";
    else if (step_command_has_option(command, unfit_options))
        description->hindrance = "an option that the driver gives its steps rules snapshots out";
    return !description->hindrance;
}

const struct step_ops hipcc_step_ops = {
    .programs = "clang clang++ clang-* clang++-* lld",
    .libraries = STRINGS("libclang", "libLLVM", "liblld"),
    .describe = describe,
    .doubtful_in_log = STRINGS("macro is not used", "source locations", "too large for Clang"),
};
