# warmjit-worker, and the tracer that the worker preloads into a job's child programs, such as nvcc and cpp.
sources_below(sources server/worker)
list(FILTER sources EXCLUDE REGEX /server/worker/trace/preload/)
add_executable(warmjit-worker ${sources})
target_link_libraries(warmjit-worker PRIVATE server)
set_target_properties(warmjit-worker PROPERTIES ENABLE_EXPORTS ON)
target_link_options(warmjit-worker PRIVATE LINKER:--exclude-libs,ALL)

# Before 2.33, glibc's headers define stat() inline, and gcc then refuses an alias of the hook.
set_source_files_properties(server/worker/trace/hooks/files.c server/worker/trace/preload/pause_in_clang.c
                            PROPERTIES COMPILE_DEFINITIONS __NO_INLINE__)
# The real dlopen() searches its caller's RPATH, so the hook must end in a jump and not a call.
set_source_files_properties(server/worker/trace/hooks/loader.c PROPERTIES COMPILE_OPTIONS
                            "-O2;-foptimize-sibling-calls;-fno-sanitize=all;-fno-stack-protector")

# heap.c defines malloc(), which a sanitizer's runtime calls before it is ready to check anything, so
# heap.c is not instrumented. Under ASan, an allocation that is not the compiler's goes to ASan's own
# allocator, by ASan's internal names.
set_source_files_properties(server/worker/memory/heap.c PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
if(WARMJIT_SANITIZE MATCHES address)
  set_source_files_properties(server/worker/memory/heap.c PROPERTIES COMPILE_DEFINITIONS UNDER_ASAN)
endif()

# The tracer shares some of the worker's hooks. It is never sanitized, because the programs that load
# the tracer have no sanitizer runtime.
sources_in(sources server/worker/trace/preload)
add_library(tracer MODULE ${sources} server/worker/trace/hooks/files.c server/worker/trace/hooks/untraceable.c
            server/worker/trace/hooks/clock.c server/worker/trace/hooks/random.c
            server/worker/trace/imports.c server/worker/trace/loader_search.c
            server/manifest/loader_cache.c server/base/alloc.c server/base/log.c
            server/worker/memory/guard.c server/worker/memory/pages.c server/worker/memory/prefault.c
            common/buffer.c common/descriptor.c common/files.c common/loaded.c common/paths.c common/process.c
            common/array.c common/program_names.c)
# The tracer links none of the server's libraries, but the worker's headers include their headers.
target_include_directories(tracer PRIVATE $<TARGET_PROPERTY:server,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_options(tracer PRIVATE -fno-sanitize=all -ftls-model=initial-exec)
target_link_options(tracer PRIVATE -fno-sanitize=all LINKER:--no-undefined LINKER:-z,now)
target_link_libraries(tracer PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(tracer PROPERTIES PREFIX ""
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/warmjit)
add_dependencies(warmjit-worker tracer)
