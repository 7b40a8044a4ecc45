/* libwarmjit compiles GPU kernels through the warmjit daemon, and starts the daemon when needed.
 *
 *     wj_request *request = wj_request_new("saxpy.cu", source);
 *     wj_request_set_arch(request, "sm_90");
 *     wj_request_add_option(request, "-DN=4");
 *     wj_result *result = wj_compile(request, WJ_FOREVER);
 *     if (wj_result_status(result) == WJ_OK)
 *         cuModuleLoadData(&module, wj_result_code(result, NULL));
 *     else
 *         fprintf(stderr, "%s%s\n", wj_result_log(result), wj_result_message(result));
 *     wj_result_free(result);
 *     wj_request_free(request);
 *
 * Errors: only the result needs checking. A request remembers the first call that failed, and the
 * result reports that failure. A function that runs out of memory returns a NULL request, batch or
 * job, which is safe to pass on and leads to WJ_ERROR_MEMORY.
 *
 * Threads: any thread may call any function. Use a batch, and the batch's jobs, from a single
 * thread at a time. The same goes for a request while the request is being changed. The library
 * starts no threads and handles no signals. A call needs up to 64 KiB of stack.
 *
 * fork(): the child may go on using every object, and opens a separate connection to the daemon.
 *
 * If the daemon cannot be started or reached, the kernel is compiled without the cache, in a child
 * process of the caller. */
#ifndef WARMJIT_WARMJIT_H
#define WARMJIT_WARMJIT_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define WJ_API __attribute__((visibility("default")))

typedef struct wj_request wj_request;
typedef struct wj_result wj_result;
typedef struct wj_batch wj_batch;
typedef struct wj_job wj_job;

/* Later releases may add values to the enums below, but will never change an existing number. */

typedef enum wj_status {
    WJ_OK = 0,
    WJ_ERROR_COMPILE = 1,   /* the code does not compile or link; see the log */
    WJ_ERROR_USAGE = 2,     /* a bad argument, option, target or setting */
    WJ_ERROR_SERVICE = 3,   /* warmjit failed, or the compiler crashed */
    WJ_ERROR_TOOLCHAIN = 4, /* the compiler cannot be found or loaded */
    WJ_ERROR_TIMEOUT = 5,
    WJ_ERROR_MEMORY = 6
} wj_status;

typedef enum wj_output {
    WJ_OUTPUT_CUBIN = 0,
    WJ_OUTPUT_PTX = 1,
    WJ_OUTPUT_LTOIR = 2,
    WJ_OUTPUT_OPTIXIR = 3,
    WJ_OUTPUT_HSACO = 4, /* an AMD code object */
    WJ_OUTPUT_BITCODE = 5,
    WJ_OUTPUT_TEXT = 6 /* the text of a wj_view */
} wj_output;

/* Source tools, which rewrite the source before the compile. Each tool is part of the cache key,
 * and preserves line numbers. */
typedef enum wj_tool {
    WJ_TOOL_STD_HEADERS = 0, /* supplies <cstdint>, <type_traits> and similar headers */
    WJ_TOOL_WRAP = 1,        /* generates a kernel for each marked device function */
    WJ_TOOL_HIPIFY = 2       /* translates CUDA to HIP */
} wj_tool;

/* Views of a source. A request with a view returns text instead of compiled code. */
typedef enum wj_view {
    WJ_VIEW_NONE = 0,
    WJ_VIEW_REWRITTEN = 1,    /* the source after the source tools have run */
    WJ_VIEW_EXPANDED = 2,     /* the caller's own files, preprocessed */
    WJ_VIEW_EXPANDED_ALL = 3, /* the same, with the toolkit's headers too */
    WJ_VIEW_SKIPPED = 4,      /* the conditional regions that were left out, a line for each */
    WJ_VIEW_KERNELS = 5       /* only the kernels from WJ_TOOL_WRAP, as a separate source */
} wj_view;

/* How a result was obtained. */
typedef enum wj_cache {
    WJ_CACHE_HIT = 0,
    WJ_CACHE_MISS = 1,   /* the code was compiled for this request */
    WJ_CACHE_JOINED = 2, /* this request waited for an identical request's compile */
    WJ_CACHE_BYPASS = 3  /* the cache played no part */
} wj_cache;

/* Timeouts are in milliseconds. Any negative timeout means to wait forever. */
#define WJ_FOREVER (-1)

/* Returns the library's version, such as "0.3.0". */
WJ_API const char *wj_version(void);

/* ---- Requests. A request copies every argument, and can be run any number of times. ---- */

/* Creates a request to compile `source`. `name`, which may be NULL, is the program's name in logs;
 * quoted includes are looked for in the name's directory. */
WJ_API wj_request *wj_request_new(const char *name, const char *source);
WJ_API void wj_request_free(wj_request *request);

/* Chooses the compiler, "nvrtc" or "hiprtc". A link uses that compiler's linker, and also accepts
 * "nvjitlink". Without this call, the target decides. With no target either, a compile goes to
 * hiprtc if there is an --offload-arch= option, and otherwise to NVRTC. */
WJ_API wj_status wj_request_set_compiler(wj_request *request, const char *name);
/* Sets the target, such as "sm_90" or "compute_90" for NVRTC and nvJitLink, or "gfx90a:xnack-" for
 * hiprtc. */
WJ_API wj_status wj_request_set_arch(wj_request *request, const char *arch);
/* Sets the path of the compiler's or linker's library. The default is the path in WARMJIT_NVRTC,
 * WARMJIT_NVJITLINK or WARMJIT_HIPRTC, or else the first library that a search finds. */
WJ_API wj_status wj_request_set_library(wj_request *request, const char *path);

/* The next three functions add compiler options, in the order of the calls. `value` may be NULL. */
WJ_API wj_status wj_request_add_option(wj_request *request, const char *option);
WJ_API wj_status wj_request_add_define(wj_request *request, const char *name, const char *value);
WJ_API wj_status wj_request_add_include_path(wj_request *request, const char *directory);

/* Adds a header that exists only in memory, which the source can include as `name`. */
WJ_API wj_status wj_request_add_header(wj_request *request, const char *name, const char *text);
/* Instantiates a kernel or variable such as "scale<float>", and asks for the lowered (mangled)
 * name; see wj_result_lowered_name(). */
WJ_API wj_status wj_request_add_name_expression(wj_request *request, const char *expression);
/* Asks for a kind of output, and adds any compiler option that the output needs. A request that
 * asks for no output gets the first output that the compiler produced, in the order of
 * wj_output. */
WJ_API wj_status wj_request_add_output(wj_request *request, wj_output output);
/* Runs a source tool before the compile. The order of the calls does not matter. */
WJ_API wj_status wj_request_add_tool(wj_request *request, wj_tool tool);
/* Asks for a view of the source instead of code. The result has only WJ_OUTPUT_TEXT, which
 * wj_result_code() also returns. An empty text is returned as NULL. */
WJ_API wj_status wj_request_set_view(wj_request *request, wj_view view);

/* ---- Links. A link is a request too, with a target, inputs and the linker's options. ---- */

WJ_API wj_request *wj_request_new_link(void);
/* Turns link-time optimisation on or off. Inputs of LTO IR need LTO. A link for an AMD target
 * always uses LTO. */
WJ_API wj_status wj_request_set_lto(wj_request *request, int enabled);
/* Adds an input from memory: a cubin, PTX, LTO IR, a fatbin, a host object from `nvcc -dc` or a
 * static archive; or for an AMD target, LLVM bitcode. The kind is recognised from the bytes. `name`
 * is used in messages, and may be NULL. */
WJ_API wj_status wj_request_add_input(wj_request *request, const char *name, const void *data,
                                      size_t size);
/* Adds an input from a file. The file is read each time that the request is run. */
WJ_API wj_status wj_request_add_input_file(wj_request *request, const char *path);
/* Adds a unit, which is a compile request whose output becomes an input. The link keeps a copy of
 * `unit`, and gives the copy the link's target, unless the unit has a target, and the option that
 * makes the output linkable. Units compile in parallel, and are cached separately. The result has
 * the units' logs before the linker's log, and the units' lowered names in order. */
WJ_API wj_status wj_request_add_unit(wj_request *request, const wj_request *unit);

/* ---- Compiling and linking. Relative paths start from the working directory at the call. ---- */

/* Runs a request and returns the result, which is never NULL. After WJ_ERROR_TIMEOUT, the daemon
 * still finishes and caches a compile that has begun. The timeout does not interrupt starting the
 * daemon, which takes milliseconds. */
WJ_API wj_result *wj_compile(const wj_request *request, int timeout_ms);

/* A batch runs many requests at once. wj_batch_free() also frees any jobs that remain. */
WJ_API wj_batch *wj_batch_new(void);
WJ_API void wj_batch_free(wj_batch *batch);
/* Sends a request, and returns a job without waiting for the result. The request may be changed or
 * freed afterwards. */
WJ_API wj_job *wj_submit(wj_batch *batch, const wj_request *request);
/* Waits for a job, frees the job, and returns the result. At the timeout, returns NULL and keeps
 * the job, which can be waited for again. Jobs can be waited for in any order. */
WJ_API wj_result *wj_wait(wj_job *job, int timeout_ms);

/* Calls `each` for every counter of `warmjit stats`. Returns a result that has only a status and a
 * message. */
WJ_API wj_result *wj_stats(void (*each)(const char *name, unsigned long long value, void *context),
                           void *context);

/* ---- Results. A result never changes, and owns the memory that the getters return. ---- */

WJ_API void wj_result_free(wj_result *result);
WJ_API wj_status wj_result_status(const wj_result *result);
/* Returns a line that says what failed, or "". */
WJ_API const char *wj_result_message(const wj_result *result);
/* Returns a warning, or "": why the request was compiled without the daemon, why a bundle or the
 * remote cache was skipped, or what WARMJIT_VERIFY found. The library prints no warnings, except
 * when WARMJIT_RECORD cannot be written. */
WJ_API const char *wj_result_warning(const wj_result *result);
/* Returns the compiler's log or the linker's error log, or "". */
WJ_API const char *wj_result_log(const wj_result *result);
/* Returns the linker's info log, or "". */
WJ_API const char *wj_result_info_log(const wj_result *result);
/* Returns what the compiler would have printed to the caller's standard error, or "". */
WJ_API const char *wj_result_printed(const wj_result *result);
/* Returns the compiler's own status, such as an nvrtcResult, or -1 if the compiler gave no
 * status. */
WJ_API int wj_result_compiler_status(const wj_result *result);
WJ_API wj_cache wj_result_cache(const wj_result *result);
/* Returns the compiler's CPU time. For a hit, that is the time of the original compile. */
WJ_API double wj_result_compile_seconds(const wj_result *result);

/* Returns an output, aligned for any use, or NULL if the result lacks that output. Stores the size
 * in `size`, which may be NULL. PTX ends with a NUL, which the size includes. */
WJ_API const void *wj_result_output(const wj_result *result, wj_output output, size_t *size);
/* Like wj_result_output(), for the first output that the result has. */
WJ_API const void *wj_result_code(const wj_result *result, size_t *size);
/* Returns the lowered name of a name expression, or NULL. `index` counts the expressions from 0, in
 * the order of adding. */
WJ_API const char *wj_result_lowered_name(const wj_result *result, size_t index);

#ifdef __cplusplus
}
#endif

#endif
