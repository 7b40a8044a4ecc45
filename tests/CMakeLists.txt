# unit/ tests single modules with no daemon and no compiler; a few of the tests, such as the
# leases', use temporary directories. api/ tests libwarmjit against a real daemon and compiler. e2e/
# is run by pytest, gpu/ by `make test-gpu` and fuzz/ by `make fuzz`.
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

sources_in(sources unit)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE server PkgConfig::cmocka)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

target_sources(test_forwarding_script PRIVATE ../server/worker/trace/program/forwarding_script.c)
target_sources(test_plan PRIVATE ../client/cli/warm/plan.c ../client/cli/warm/braces.c)
target_sources(test_populator PRIVATE ../server/worker/memory/populator.c)
target_sources(test_result PRIVATE ../client/lib/first_touch.c ../client/lib/result.c
               ../client/lib/result_copy.c)

sources_in(sources api)
add_executable(test_api ${sources})
target_link_libraries(test_api PRIVATE warmjit wire PkgConfig::cmocka Threads::Threads)
target_compile_definitions(test_api PRIVATE WARMJIT_CLI="$<TARGET_FILE:warmjit-cli>")
add_test(NAME test_api COMMAND test_api)
set_tests_properties(test_api PROPERTIES TIMEOUT 300)

sources_in(sources gpu)
add_executable(test_gpu ${sources})
target_link_libraries(test_gpu PRIVATE warmjit PkgConfig::cmocka ${CMAKE_DL_LIBS})

add_library(visible_close OBJECT EXCLUDE_FROM_ALL visible_close.c)
if(WARMJIT_SANITIZE MATCHES thread)
  target_link_libraries(warmjitd PRIVATE visible_close ${CMAKE_DL_LIBS})
endif()

add_subdirectory(fuzz)

# The end-to-end tests compile the sources in e2e/programs themselves. This target is never built,
# and exists only so that clang-tidy checks those sources.
sources_in(sources e2e/programs)
add_library(programs OBJECT EXCLUDE_FROM_ALL ${sources})
target_compile_definitions(programs PRIVATE REAL_LIBRARY="")
execute_process(COMMAND mpicc --showme:incdirs OUTPUT_VARIABLE mpi_includes ERROR_QUIET)
separate_arguments(mpi_includes UNIX_COMMAND "${mpi_includes}")
target_include_directories(programs SYSTEM PRIVATE ../.deps/toolkits/cuda/include ${mpi_includes})
