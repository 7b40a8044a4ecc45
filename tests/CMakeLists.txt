# unit/ tests the parts that do no I/O; api/ tests libwarmjit against a real daemon and compiler.
# e2e/ is run by pytest, and gpu/ by `make test-gpu`.
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

sources_in(sources unit)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE server PkgConfig::cmocka)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

sources_in(sources api)
add_executable(test_api ${sources})
target_link_libraries(test_api PRIVATE warmjit wire PkgConfig::cmocka Threads::Threads)
target_compile_definitions(test_api PRIVATE WARMJIT_CLI="$<TARGET_FILE:warmjit-cli>")
add_test(NAME test_api COMMAND test_api)
set_tests_properties(test_api PROPERTIES TIMEOUT 300)

sources_in(sources gpu)
add_executable(test_gpu ${sources})
target_link_libraries(test_gpu PRIVATE warmjit PkgConfig::cmocka ${CMAKE_DL_LIBS})

# Never built: the tests compile it against the NVRTC that it wraps. This shows it to clang-tidy.
add_library(gated_nvrtc OBJECT EXCLUDE_FROM_ALL e2e/gated_nvrtc.c)
target_compile_definitions(gated_nvrtc PRIVATE REAL_LIBRARY="")
