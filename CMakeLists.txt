# Builds and installs warmjit: the daemon, the worker, the client library, the command and the shim.
# docs/reference/install.md describes the options.
cmake_minimum_required(VERSION 3.18)
project(warmjit VERSION 0.3.0 DESCRIPTION "A compile server for GPU kernels" LANGUAGES C)

option(WARMJIT_EXAMPLES "Build the examples and the benchmark" OFF)
option(WARMJIT_TESTS "Build the tests, which need cmocka" OFF)
option(WARMJIT_MANUAL "Make the man pages and shell completions, by running the built programs" ON)
option(WARMJIT_WERROR "Treat warnings as errors" OFF)
option(WARMJIT_SELF_CONTAINED "Link the libraries in, where they have archives" OFF)
set(WARMJIT_CURL_HEADERS "" CACHE PATH "The directory above curl/curl.h, if pkg-config is not to find it")
set(WARMJIT_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()
# This avoids set(... CACHE PATH), which would resolve a relative -D value against the working
# directory.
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
# A packager may give any install directory as an absolute path. Installed files still refer to
# those directories relative to the prefix, so that the installed tree can be moved.
foreach(directory BINDIR LIBDIR INCLUDEDIR MANDIR)
  file(RELATIVE_PATH prefix_to_${directory} ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_${directory}})
endforeach()

add_compile_definitions(_GNU_SOURCE WARMJIT_VERSION="${PROJECT_VERSION}")
# Assertions stay on in every build. A daemon that aborts is replaced, whereas a daemon that carries
# on may give wrong answers.
add_compile_options(-UNDEBUG -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes
                    -Wmissing-prototypes -ffunction-sections -fdata-sections
                    $<$<BOOL:${WARMJIT_WERROR}>:-Werror>)
# GCC before 12 also gives this warning for designated initializers, which omit fields on purpose.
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

# Sets `variable` to the .c files in the folders that the other arguments name.
function(sources_in variable)
  list(TRANSFORM ARGN APPEND /*.c)
  file(GLOB found CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${found} PARENT_SCOPE)
endfunction()

# Like sources_in(), but also searches the subfolders.
function(sources_below variable)
  list(TRANSFORM ARGN APPEND /*.c)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${found} PARENT_SCOPE)
endfunction()

# The code that clients and the server share.
sources_below(sources common protocol)
add_library(wire_objects OBJECT ${sources})
set_source_files_properties(common/programs.c PROPERTIES COMPILE_DEFINITIONS
  "WARMJIT_LIB_TO_BIN=\"${lib_to_bin}\";WARMJIT_BIN_TO_LIB=\"${bin_to_lib}\";WARMJIT_INSTALL_BINDIR=\"${CMAKE_INSTALL_FULL_BINDIR}\"")
add_library(wire STATIC $<TARGET_OBJECTS:wire_objects>)
target_link_libraries(wire PUBLIC ${msgpack_library} ${CMAKE_DL_LIBS} Threads::Threads)

# The source-to-source rewriters, which the command and the worker use.
sources_below(sources rewrite)
add_library(rewrite STATIC ${sources})
target_link_libraries(rewrite PUBLIC wire)

# Generates builtin.c, which holds the text of the device headers. See cmake/Embed.cmake.
file(GLOB_RECURSE embedded CONFIGURE_DEPENDS include/warmjit/device/* rewrite/* server/worker/tools/*)
add_custom_command(OUTPUT builtin.c DEPENDS ${embedded} cmake/Embed.cmake
                   WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} VERBATIM
                   COMMAND ${CMAKE_COMMAND} -DOUTPUT=${PROJECT_BINARY_DIR}/builtin.c -P cmake/Embed.cmake)

# The server's code, as a static library. The worker links only the objects that it refers to, and
# so needs neither libuv nor SQLite.
sources_below(sources server)
list(FILTER sources EXCLUDE REGEX "/server/(worker/|daemon/main\\.c$)")
add_library(server STATIC ${sources} builtin.c)
target_link_libraries(server PUBLIC rewrite PkgConfig::uv PkgConfig::sqlite PkgConfig::crypto
                      PkgConfig::zstd PkgConfig::hiredis Threads::Threads)
if(WARMJIT_CURL_HEADERS OR curl_FOUND)
  set_source_files_properties(server/share/s3/http.c server/share/s3/libcurl.c PROPERTIES
    COMPILE_DEFINITIONS WARMJIT_HAS_LIBCURL INCLUDE_DIRECTORIES "${WARMJIT_CURL_HEADERS};${curl_INCLUDE_DIRS}")
endif()
add_executable(warmjitd server/daemon/main.c)
target_link_libraries(warmjitd PRIVATE server)

include(cmake/Worker.cmake)

# The clients.
sources_below(sources client/lib)
add_library(client_objects OBJECT ${sources})
# Optimize the client code for size. The library has a size limit, and a cache hit spends its time
# in system calls and on the socket, not in this code.
target_compile_options(client_objects PRIVATE $<$<NOT:$<CONFIG:Debug>>:-Os>)
# The same holds for the shared code that finds places, reads settings and does without a daemon.
set_source_files_properties(
  common/file_address.c common/files.c common/home_store.c common/key_file.c
  common/path_list.c common/places.c
  common/programs.c common/redis_address.c common/remote_address.c common/s3_address.c common/scope.c
  common/settings.c common/units.c common/url.c common/user.c protocol/link_units.c protocol/worker.c
  PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-Os>)
include(cmake/Library.cmake)

sources_below(sources client/program)
add_library(program_client STATIC ${sources})
target_link_libraries(program_client PUBLIC wire)

sources_below(sources client/cli)
add_executable(warmjit-cli ${sources} $<TARGET_OBJECTS:client_objects>)
target_link_libraries(warmjit-cli PRIVATE program_client rewrite PkgConfig::jansson)
set_target_properties(warmjit-cli PROPERTIES OUTPUT_NAME warmjit)

include(cmake/Shim.cmake)

install(TARGETS warmjit-cli warmjitd warmjit-worker)
install(TARGETS warmjit-shim warmjit-core LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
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
  # Making the manual runs the built programs. Skip that step in a ThreadSanitizer build, which is
  # never installed, and which on some Linux kernels runs only under setarch.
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
