sources_in(sources .)
add_executable(bench ${sources})
target_link_libraries(bench PRIVATE warmjit wire)
target_compile_definitions(bench PRIVATE WARMJIT_CLI="$<TARGET_FILE:warmjit-cli>"
                           WARMJIT_SHIM="$<TARGET_FILE:warmjit-shim>")
add_dependencies(bench warmjit-cli warmjitd warmjit-worker warmjit-shim)
