# warmjit-worker, and the tracer that the worker preloads into compilers that are programs.
sources_below(sources server/worker)
list(FILTER sources EXCLUDE REGEX /server/worker/trace/preload/)
add_executable(warmjit-worker ${sources})
target_link_libraries(warmjit-worker PRIVATE server)
set_target_properties(warmjit-worker PROPERTIES ENABLE_EXPORTS ON)
target_link_options(warmjit-worker PRIVATE LINKER:--exclude-libs,ALL)

# Before 2.33, glibc's headers define stat() inline, and gcc then refuses an alias of the hook.
set_source_files_properties(server/worker/trace/hooks/files.c PROPERTIES COMPILE_DEFINITIONS __NO_INLINE__)
# The real dlopen() searches along its caller's path, so the hook must reach it by a jump.
set_source_files_properties(server/worker/trace/hooks/loader.c PROPERTIES COMPILE_OPTIONS
                            "-O2;-foptimize-sibling-calls;-fno-sanitize=all;-fno-stack-protector")

# A sanitizer's runtime calls malloc() before it can check anything. What is not the compiler's must
# still reach that runtime, under the names that it has for its own.
set_source_files_properties(server/worker/memory/heap.c PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
if(WARMJIT_SANITIZE MATCHES address)
  set_source_files_properties(server/worker/memory/heap.c PROPERTIES COMPILE_DEFINITIONS UNDER_ASAN)
endif()

# The tracer has the worker's hooks, for a compiler that is a program. No sanitizer runs in those.
sources_in(sources server/worker/trace/preload)
add_library(tracer MODULE ${sources} server/worker/trace/hooks/files.c server/worker/trace/hooks/untraceable.c
            server/worker/trace/hooks/clock.c server/worker/trace/imports.c server/worker/trace/loader_search.c
            server/manifest/loader_cache.c server/base/alloc.c server/base/log.c
            common/buffer.c common/files.c common/loaded.c)
# It uses none of these libraries, but the worker's headers include theirs.
target_include_directories(tracer PRIVATE $<TARGET_PROPERTY:server,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_options(tracer PRIVATE -fno-sanitize=all -ftls-model=initial-exec)
target_link_options(tracer PRIVATE -fno-sanitize=all LINKER:--no-undefined LINKER:-z,now)
target_link_libraries(tracer PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(tracer PROPERTIES PREFIX ""
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/warmjit)
add_dependencies(warmjit-worker tracer)
