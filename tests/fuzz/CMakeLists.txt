# The libFuzzer targets. Only `make fuzz` builds them, with Clang; other builds list the sources for
# clang-tidy.
sources_below(subjects ${PROJECT_SOURCE_DIR}/client/cli)
list(FILTER subjects EXCLUDE REGEX /main\\.c$)
# The worker is no library, and defines libc's functions, so only its parsers are taken.
set(worker_parsers compilers/code_search.c snapshot/program/line_markers.c token_walk.c
                   trace/program/forwarding_script.c trace/program/perl_script.c)
list(TRANSFORM worker_parsers PREPEND ${PROJECT_SOURCE_DIR}/server/worker/)
add_library(fuzz_subjects STATIC EXCLUDE_FROM_ALL ${subjects} ${worker_parsers} $<TARGET_OBJECTS:client_objects>)
target_link_libraries(fuzz_subjects PUBLIC program_client server PkgConfig::jansson)
# Otherwise clang-tidy would read each of these sources twice.
set_target_properties(fuzz_subjects PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

add_executable(write_seeds EXCLUDE_FROM_ALL write_seeds.c)
target_link_libraries(write_seeds PRIVATE fuzz_subjects)
add_custom_target(fuzzers DEPENDS write_seeds)

file(GLOB sources CONFIGURE_DEPENDS fuzz_*.c)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  # program_client comes first, because it calls the client library in fuzz_subjects.
  target_link_libraries(${name} PRIVATE program_client fuzz_subjects)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers ${name})
endforeach()
