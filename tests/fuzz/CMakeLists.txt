# Only `make fuzz` builds these, with Clang. Other builds list them for clang-tidy.
set(subjects
    client/cli/warm/braces.c client/cli/warm/plan.c client/cli/warm/replay.c
    client/cli/print.c client/cli/report/job.c client/cli/report/timeline.c
    client/nvcc/command_line.c client/nvcc/options.c
    client/lib/find_library.c client/lib/identity.c client/lib/record.c
    server/base/alloc.c server/base/compress.c server/base/digest.c server/base/log.c
    server/base/table.c server/manifest/manifest.c server/manifest/mounts.c
    server/manifest/base_dirs.c server/manifest/request_paths.c
    server/manifest/loader_cache.c server/manifest/real_path.c
    server/manifest/path_state.c server/cache/entry.c server/cache/entry_summary.c
    server/cache/concealed.c server/cache/condemned.c server/cache/key.c
    server/cache/request_shape.c server/share/outgoing.c server/share/file/permissions.c
    server/share/bundle_read.c server/share/bundle_write.c server/share/exchange.c
    server/share/file/directory.c server/share/file/lease.c server/share/file/store.c
    server/prefix/cuts.c server/prefix/late.c)
list(TRANSFORM subjects PREPEND ${PROJECT_SOURCE_DIR}/)
add_library(fuzz_subjects STATIC EXCLUDE_FROM_ALL ${subjects})
target_link_libraries(fuzz_subjects PUBLIC rewrite PkgConfig::crypto PkgConfig::zstd PkgConfig::jansson)
# Or clang-tidy would read each of them twice.
set_target_properties(fuzz_subjects PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

add_library(no_builtins STATIC EXCLUDE_FROM_ALL no_builtins.c)
target_link_libraries(fuzz_subjects PRIVATE no_builtins)

add_executable(write_seeds EXCLUDE_FROM_ALL write_seeds.c)
target_link_libraries(write_seeds PRIVATE fuzz_subjects)
add_custom_target(fuzzers DEPENDS write_seeds)

file(GLOB sources CONFIGURE_DEPENDS fuzz_*.c)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${name} PRIVATE fuzz_subjects)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers ${name})
endforeach()
