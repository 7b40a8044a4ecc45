cmake_minimum_required(VERSION 3.18)
project(warmjit VERSION 0.3.0 DESCRIPTION "A compile server for GPU kernels" LANGUAGES C)

option(WARMJIT_EXAMPLES "Build the examples and the benchmark" OFF)
option(WARMJIT_TESTS "Build the tests, which need cmocka" OFF)
option(WARMJIT_MANUAL "Make the man pages and shell completions, by running the built programs" ON)
option(WARMJIT_WERROR "Treat warnings as errors" OFF)
option(WARMJIT_SELF_CONTAINED "Link the libraries in, where they have archives" OFF)
set(WARMJIT_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()
# Not set(... CACHE PATH), which takes a relative -D value to be below the working directory.
if(NOT DEFINED CMAKE_INSTALL_LIBDIR)
  set(CMAKE_INSTALL_LIBDIR lib)
endif()
include(GNUInstallDirs)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
file(RELATIVE_PATH lib_to_bin ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_BINDIR})
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
# A packager may give any directory as an absolute path. Installed files name them relative to the
# prefix all the same, so that the tree can be moved.
foreach(directory BINDIR LIBDIR INCLUDEDIR MANDIR)
  file(RELATIVE_PATH prefix_to_${directory} ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_${directory}})
endforeach()

add_compile_definitions(_GNU_SOURCE WARMJIT_VERSION="${PROJECT_VERSION}")
# Assertions stay in every build: a daemon that stops is replaced, and one that goes on may be wrong.
add_compile_options(-UNDEBUG -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes
                    -Wmissing-prototypes -ffunction-sections -fdata-sections
                    $<$<BOOL:${WARMJIT_WERROR}>:-Werror>)
# Older ones give this warning for designated initializers too, which leave fields out on purpose.
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION VERSION_LESS 12)
  add_compile_options(-Wno-missing-field-initializers)
endif()
add_link_options(LINKER:--gc-sections LINKER:--as-needed)
include_directories(. include)
if(WARMJIT_SANITIZE)
  add_compile_options(-fsanitize=${WARMJIT_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${WARMJIT_SANITIZE})
endif()

include(cmake/Dependencies.cmake)

function(sources_in variable)
  list(TRANSFORM ARGN APPEND /*.c)
  file(GLOB found CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${found} PARENT_SCOPE)
endfunction()

# As sources_in(), with the folders below the named folders.
function(sources_below variable)
  list(TRANSFORM ARGN APPEND /*.c)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${found} PARENT_SCOPE)
endfunction()

# What clients and servers share.
sources_below(sources common protocol)
add_library(wire_objects OBJECT ${sources})
set_source_files_properties(common/programs.c PROPERTIES COMPILE_DEFINITIONS
  "WARMJIT_LIB_TO_BIN=\"${lib_to_bin}\";WARMJIT_BIN_TO_LIB=\"${bin_to_lib}\";WARMJIT_INSTALL_BINDIR=\"${CMAKE_INSTALL_FULL_BINDIR}\"")
add_library(wire STATIC $<TARGET_OBJECTS:wire_objects>)
target_link_libraries(wire PUBLIC ${msgpack_library} ${CMAKE_DL_LIBS} Threads::Threads)

# Source to source, for the CLI and the worker.
sources_below(sources rewrite)
add_library(rewrite STATIC ${sources})
target_link_libraries(rewrite PUBLIC wire)

file(GLOB_RECURSE embedded CONFIGURE_DEPENDS include/warmjit/device/* rewrite/* server/worker/tools/*)
add_custom_command(OUTPUT builtin.c DEPENDS ${embedded} cmake/Embed.cmake
                   WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} VERBATIM
                   COMMAND ${CMAKE_COMMAND} -DOUTPUT=${PROJECT_BINARY_DIR}/builtin.c -P cmake/Embed.cmake)

# The server. The worker takes from the archive only what it refers to: no libuv and no SQLite.
sources_below(sources server)
list(FILTER sources EXCLUDE REGEX "/server/(worker/|daemon/main\\.c$)")
add_library(server STATIC ${sources} builtin.c)
target_link_libraries(server PUBLIC rewrite PkgConfig::uv PkgConfig::sqlite PkgConfig::crypto
                      PkgConfig::zstd PkgConfig::hiredis Threads::Threads)
add_executable(warmjitd server/daemon/main.c)
target_link_libraries(warmjitd PRIVATE server)

include(cmake/Worker.cmake)

# The clients.
sources_below(sources client/lib)
add_library(client_objects OBJECT ${sources})
# The library has a size limit, and a hit's time goes to the kernel and the wire, not to these.
target_compile_options(client_objects PRIVATE $<$<NOT:$<CONFIG:Debug>>:-Os>)
include(cmake/Library.cmake)

sources_below(sources client/program)
add_library(program_client STATIC ${sources})
target_link_libraries(program_client PUBLIC wire)

sources_below(sources client/cli)
add_executable(warmjit-cli ${sources} $<TARGET_OBJECTS:client_objects>)
target_link_libraries(warmjit-cli PRIVATE program_client rewrite PkgConfig::jansson)
set_target_properties(warmjit-cli PROPERTIES OUTPUT_NAME warmjit)

sources_below(sources client/shim)
add_library(warmjit-shim MODULE ${sources} $<TARGET_OBJECTS:client_objects>)
target_link_libraries(warmjit-shim PRIVATE program_client Threads::Threads)
target_link_options(warmjit-shim PRIVATE
                    LINKER:--version-script=${PROJECT_SOURCE_DIR}/client/shim/exports.map)
# Its last call must be a jump, whatever the build type; and a sanitizer's runtime calls it first of all.
set_source_files_properties(client/shim/dlsym.c PROPERTIES COMPILE_OPTIONS
                            "-O2;-foptimize-sibling-calls;-fno-sanitize=all;-fno-stack-protector")

install(TARGETS warmjit-cli warmjitd warmjit-worker)
install(TARGETS warmjit-shim LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(TARGETS tracer LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/warmjit)
# The plug-ins that `warmjit run` puts on PYTHONPATH.
foreach(folder client/startup client/triton)
  file(GLOB_RECURSE plugins CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/${folder} ${folder}/*.py)
  foreach(plugin ${plugins})
    configure_file(${folder}/${plugin} lib/warmjit/python/${plugin} COPYONLY)
    get_filename_component(package ${plugin} DIRECTORY)
    install(FILES ${folder}/${plugin} DESTINATION ${CMAKE_INSTALL_LIBDIR}/warmjit/python/${package})
  endforeach()
endforeach()

if(NOT SKBUILD)
  configure_file(deploy/systemd/warmjit@.service.in warmjit@.service @ONLY)
  install(FILES deploy/systemd/warmjit@.socket ${PROJECT_BINARY_DIR}/warmjit@.service
          DESTINATION ${CMAKE_INSTALL_DATADIR}/systemd/user)
  file(RELATIVE_PATH module_to_prefix ${CMAKE_INSTALL_FULL_DATADIR}/modulefiles/warmjit
       ${CMAKE_INSTALL_PREFIX})
  configure_file(deploy/modulefile.in modulefile @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/modulefile RENAME ${PROJECT_VERSION}
          DESTINATION ${CMAKE_INSTALL_DATADIR}/modulefiles/warmjit)
  install(DIRECTORY deploy/slurm TYPE DOC USE_SOURCE_PERMISSIONS)
  install(FILES README.md CHANGELOG.md CONTRIBUTING.md LICENSE TYPE DOC)
  install(DIRECTORY docs TYPE DOC)
  # A ThreadSanitizer build is never installed, and on some kernels runs only under setarch.
  if(WARMJIT_MANUAL AND NOT CMAKE_CROSSCOMPILING AND NOT WARMJIT_SANITIZE MATCHES thread)
    add_subdirectory(man)
  endif()
endif()

if(WARMJIT_EXAMPLES OR WARMJIT_TESTS)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "")
  add_subdirectory(examples)
  add_subdirectory(bench)
endif()
if(WARMJIT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
