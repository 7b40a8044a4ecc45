/* libwarmjit: compiles GPU kernels through the warmjit daemon, which it starts when needed.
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
 * Errors: only the result needs checking. A request remembers the first call that failed on it, and
 * a NULL request, batch or job stands for one that ran out of memory.
 *
 * Threads: any thread may call any function. A batch, with its jobs, is for one thread at a time,
 * and so is a request while it is being changed. The library starts no threads and handles no
 * signals. Leave a call 64 KiB of stack.
 *
 * fork(): the child may go on using everything; it makes its own connection.
 *
 * If no daemon can be had, the kernel is compiled in a helper process of the caller's own,
 * uncached. */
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

/* Later releases may add values to these enums, and will never renumber them. */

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
    WJ_OUTPUT_TEXT = 6 /* what a view shows */
} wj_output;

/* Source tools. Each is part of the cache key, and keeps line numbers. */
typedef enum wj_tool {
    WJ_TOOL_STD_HEADERS = 0, /* supplies <cstdint>, <type_traits> and their kin */
    WJ_TOOL_WRAP = 1,        /* generates a kernel for each marked device function */
    WJ_TOOL_HIPIFY = 2       /* translates CUDA to HIP */
} wj_tool;

/* What to show of a source, instead of compiling it. */
typedef enum wj_view {
    WJ_VIEW_NONE = 0,
    WJ_VIEW_REWRITTEN = 1,    /* the source as the tools leave it */
    WJ_VIEW_EXPANDED = 2,     /* the caller's own files, preprocessed */
    WJ_VIEW_EXPANDED_ALL = 3, /* and the toolkit's too */
    WJ_VIEW_SKIPPED = 4,      /* the conditional regions that were left out, one on each line */
    WJ_VIEW_KERNELS = 5       /* only what WJ_TOOL_WRAP generates, as a unit of its own */
} wj_view;

typedef enum wj_cache {
    WJ_CACHE_HIT = 0,
    WJ_CACHE_MISS = 1,   /* it was compiled for this request */
    WJ_CACHE_JOINED = 2, /* this request shared another's compile */
    WJ_CACHE_BYPASS = 3  /* the cache played no part */
} wj_cache;

/* Time-outs are in milliseconds; any negative one is this. */
#define WJ_FOREVER (-1)

/* Such as "0.3.0". */
WJ_API const char *wj_version(void);

/* ---- Requests. They copy every string, and can be used any number of times. ---- */

/* `name` is the program's name in logs, and says where quoted includes are sought. It may
 * be NULL. */
WJ_API wj_request *wj_request_new(const char *name, const char *source);
WJ_API void wj_request_free(wj_request *request);

/* "nvrtc" or "hiprtc"; a link goes to its linker, which can be named too: "nvjitlink". Without this
 * call the target chooses. With no target, a compile goes to hiprtc if it has an option
 * --offload-arch=, and otherwise to NVRTC. */
WJ_API wj_status wj_request_set_compiler(wj_request *request, const char *name);
/* Such as "sm_90" or "compute_90" for NVRTC and nvJitLink, or "gfx90a:xnack-" for hiprtc. */
WJ_API wj_status wj_request_set_arch(wj_request *request, const char *arch);
/* The path of the compiler's or linker's library. By default that in WARMJIT_NVRTC,
 * WARMJIT_NVJITLINK or WARMJIT_HIPRTC, or else the first one found. */
WJ_API wj_status wj_request_set_library(wj_request *request, const char *path);

/* These three add compiler options, in the order of the calls. `value` may be NULL. */
WJ_API wj_status wj_request_add_option(wj_request *request, const char *option);
WJ_API wj_status wj_request_add_define(wj_request *request, const char *name, const char *value);
WJ_API wj_status wj_request_add_include_path(wj_request *request, const char *directory);

/* A header that exists only in memory. */
WJ_API wj_status wj_request_add_header(wj_request *request, const char *name, const char *text);
/* Instantiates a kernel or variable such as "scale<float>", and asks for its lowered name. */
WJ_API wj_status wj_request_add_name_expression(wj_request *request, const char *expression);
/* Asks for an output, with the option that it needs, if any. A request that asks for none gets the
 * first that the compiler made, in the order of wj_output. */
WJ_API wj_status wj_request_add_output(wj_request *request, wj_output output);
/* Runs a source tool first. The order of the calls does not matter. */
WJ_API wj_status wj_request_add_tool(wj_request *request, wj_tool tool);
/* The result then has WJ_OUTPUT_TEXT, which wj_result_code() gives too, and no code. An empty text
 * is NULL. */
WJ_API wj_status wj_request_set_view(wj_request *request, wj_view view);

/* ---- Links are requests too, with a target, inputs and the linker's options. ---- */

WJ_API wj_request *wj_request_new_link(void);
/* Link-time optimisation, which LTO IR needs. A link for an AMD target always has it. */
WJ_API wj_status wj_request_set_lto(wj_request *request, int enabled);
/* A cubin, PTX, LTO IR, a fatbin, a host object from `nvcc -dc` or a static archive; or for an AMD
 * target, LLVM bitcode. It is recognised by its content. `name`, for messages, may be NULL. */
WJ_API wj_status wj_request_add_input(wj_request *request, const char *name, const void *data,
                                      size_t size);
/* The same from a file, which is read each time that the request is run. */
WJ_API wj_status wj_request_add_input_file(wj_request *request, const char *path);
/* A compile whose output is to be an input. It is copied, and gets the link's target unless it has
 * one, and the option that makes it fit to link. Units compile in parallel and are cached each by
 * itself. The result has their logs before the linker's, and their lowered names in order. */
WJ_API wj_status wj_request_add_unit(wj_request *request, const wj_request *unit);

/* ---- Compiling and linking. Relative paths mean what they do in the working directory at this
 * call. ---- */

/* Never returns NULL. After WJ_ERROR_TIMEOUT, a compile that the daemon has begun is still finished
 * and cached. Starting the daemon, which takes milliseconds, is not cut short by a time-out. */
WJ_API wj_result *wj_compile(const wj_request *request, int timeout_ms);

/* A batch runs many requests at once. Freeing it frees the jobs that have not been waited for. */
WJ_API wj_batch *wj_batch_new(void);
WJ_API void wj_batch_free(wj_batch *batch);
/* Sends the request, which may be changed or freed afterwards, without waiting for its result. */
WJ_API wj_job *wj_submit(wj_batch *batch, const wj_request *request);
/* Returns the result and frees the job; or returns NULL at the time-out, and the job can be waited
 * for again. Jobs can be waited for in any order. */
WJ_API wj_result *wj_wait(wj_job *job, int timeout_ms);

/* Calls `each` for every counter of `warmjit stats`. The result has only a status and a message. */
WJ_API wj_result *wj_stats(void (*each)(const char *name, unsigned long long value, void *context),
                           void *context);

/* ---- Results. What these return belongs to the result. They are never changed once made. ---- */

WJ_API void wj_result_free(wj_result *result);
WJ_API wj_status wj_result_status(const wj_result *result);
/* One line on what failed, or "". */
WJ_API const char *wj_result_message(const wj_result *result);
/* Why the caller had to compile by itself, why a bundle or the remote cache was passed over, or
 * what WARMJIT_VERIFY found; or "". The library prints nothing, unless WARMJIT_RECORD cannot be
 * written. */
WJ_API const char *wj_result_warning(const wj_result *result);
/* The compiler's log or the linker's error log, and the linker's info log; or "". */
WJ_API const char *wj_result_log(const wj_result *result);
WJ_API const char *wj_result_info_log(const wj_result *result);
/* What the compiler would have printed to the caller's standard error, or "". */
WJ_API const char *wj_result_printed(const wj_result *result);
/* The compiler's own status, such as an nvrtcResult; -1 if it gave none. */
WJ_API int wj_result_compiler_status(const wj_result *result);
WJ_API wj_cache wj_result_cache(const wj_result *result);
/* The compiler's CPU time, whenever it ran. */
WJ_API double wj_result_compile_seconds(const wj_result *result);

/* The compiler's bytes, aligned for any use, or NULL. PTX ends with a NUL, which `size` counts.
 * `size` may be NULL. wj_result_code() gives the first output that is there. */
WJ_API const void *wj_result_output(const wj_result *result, wj_output output, size_t *size);
WJ_API const void *wj_result_code(const wj_result *result, size_t *size);
/* For the name expression that was added in this place, counting from 0; or NULL. */
WJ_API const char *wj_result_lowered_name(const wj_result *result, size_t index);

#ifdef __cplusplus
}
#endif

#endif
