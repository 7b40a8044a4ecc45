cmake_minimum_required(VERSION 3.18)
project(warmjit VERSION 0.2.0 DESCRIPTION "A compile server for GPU kernels" LANGUAGES C)

option(WARMJIT_EXAMPLES "Build the examples and the benchmark" OFF)
option(WARMJIT_TESTS "Build the tests, which need cmocka" OFF)
option(WARMJIT_MANUAL "Make the man pages and shell completions, by running the built programs" ON)
option(WARMJIT_WERROR "Treat warnings as errors" OFF)
option(WARMJIT_SELF_CONTAINED "Link the libraries in, where they have archives" OFF)
set(WARMJIT_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()
set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "Libraries, relative to the prefix")
include(GNUInstallDirs)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR})
file(RELATIVE_PATH lib_to_bin ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_BINDIR})
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})

add_compile_definitions(_GNU_SOURCE WARMJIT_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes
                    -Wmissing-prototypes -ffunction-sections -fdata-sections
                    $<$<BOOL:${WARMJIT_WERROR}>:-Werror>)
add_link_options(LINKER:--gc-sections LINKER:--as-needed)
include_directories(. include)
if(WARMJIT_SANITIZE)
  add_compile_options(-fsanitize=${WARMJIT_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${WARMJIT_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(uv REQUIRED IMPORTED_TARGET libuv>=1.40)
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3>=3.35)
pkg_check_modules(crypto REQUIRED IMPORTED_TARGET libcrypto)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson>=2.14)
pkg_check_modules(hiredis REQUIRED IMPORTED_TARGET hiredis>=0.14)
pkg_search_module(msgpack REQUIRED msgpack-c msgpack)
find_path(uthash_include uthash.h REQUIRED)
# The static msgpack-c if there is one, so that libwarmjit brings no dependency into its users.
find_library(msgpack_library NAMES libmsgpack-c.a libmsgpackc.a msgpack-c msgpackc
             HINTS ${msgpack_LIBRARY_DIRS} REQUIRED)
include_directories(SYSTEM ${msgpack_INCLUDE_DIRS} ${uthash_include})

if(WARMJIT_SELF_CONTAINED)
  foreach(package uv sqlite crypto zstd jansson hiredis)
    list(GET ${package}_LIBRARIES 0 name)
    find_library(${package}_archive NAMES lib${name}.a lib${name}_a.a HINTS ${${package}_LIBRARY_DIRS})
    if(${package}_archive)
      set_property(TARGET PkgConfig::${package} PROPERTY INTERFACE_LINK_LIBRARIES
                   ${${package}_archive} m rt Threads::Threads ${CMAKE_DL_LIBS})
    endif()
  endforeach()
endif()

function(sources_in variable)
  list(TRANSFORM ARGN APPEND /*.c)
  file(GLOB found CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${found} PARENT_SCOPE)
endfunction()

# What clients and servers share.
sources_in(sources common protocol)
add_library(wire_objects OBJECT ${sources})
set_source_files_properties(common/places.c PROPERTIES COMPILE_DEFINITIONS
  "WARMJIT_LIB_TO_BIN=\"${lib_to_bin}\";WARMJIT_BIN_TO_LIB=\"${bin_to_lib}\";WARMJIT_INSTALL_BINDIR=\"${CMAKE_INSTALL_FULL_BINDIR}\"")
add_library(wire STATIC $<TARGET_OBJECTS:wire_objects>)
target_link_libraries(wire PUBLIC ${msgpack_library} ${CMAKE_DL_LIBS} Threads::Threads)

# Source to source, for the CLI and the worker.
sources_in(sources rewrite rewrite/hipify rewrite/wrap)
add_library(rewrite STATIC ${sources})
target_link_libraries(rewrite PUBLIC wire)

file(GLOB_RECURSE embedded CONFIGURE_DEPENDS include/warmjit/device/* rewrite/* server/worker/tools/*)
add_custom_command(OUTPUT builtin.c DEPENDS ${embedded} cmake/Embed.cmake
                   WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} VERBATIM
                   COMMAND ${CMAKE_COMMAND} -DOUTPUT=${PROJECT_BINARY_DIR}/builtin.c -P cmake/Embed.cmake)

# The server. The worker takes from the archive only what it refers to: no libuv and no SQLite.
sources_in(sources server/base server/cache server/share server/sched server/daemon)
list(FILTER sources EXCLUDE REGEX /main\\.c$)
add_library(server STATIC ${sources} builtin.c)
target_link_libraries(server PUBLIC rewrite PkgConfig::uv PkgConfig::sqlite PkgConfig::crypto
                      PkgConfig::zstd PkgConfig::hiredis Threads::Threads)
add_executable(warmjitd server/daemon/main.c)
target_link_libraries(warmjitd PRIVATE server)

sources_in(sources server/worker server/worker/backends server/worker/hooks server/worker/tools)
add_executable(warmjit-worker ${sources})
target_link_libraries(warmjit-worker PRIVATE server)
set_target_properties(warmjit-worker PROPERTIES ENABLE_EXPORTS ON)
target_link_options(warmjit-worker PRIVATE LINKER:--exclude-libs,ALL)

# The real dlopen() searches along its caller's path, so the hook must reach it by a jump.
set_source_files_properties(server/worker/hooks/loader.c PROPERTIES COMPILE_OPTIONS
                            "-O2;-foptimize-sibling-calls;-fno-sanitize=all;-fno-stack-protector")

# The clients.
sources_in(sources client/lib)
add_library(client_objects OBJECT ${sources})
include(cmake/Library.cmake)

sources_in(sources client/cli client/cli/warm)
add_executable(warmjit-cli ${sources} $<TARGET_OBJECTS:client_objects>)
target_link_libraries(warmjit-cli PRIVATE rewrite PkgConfig::jansson)
set_target_properties(warmjit-cli PROPERTIES OUTPUT_NAME warmjit)

sources_in(sources client/shim)
add_library(warmjit-shim MODULE ${sources} $<TARGET_OBJECTS:client_objects>)
target_link_libraries(warmjit-shim PRIVATE wire Threads::Threads)
target_link_options(warmjit-shim PRIVATE
                    LINKER:--version-script=${PROJECT_SOURCE_DIR}/client/shim/exports.map)
# Its last call must be a jump, whatever the build type; and a sanitizer's runtime calls it first of all.
set_source_files_properties(client/shim/dlsym.c PROPERTIES COMPILE_OPTIONS
                            "-O2;-foptimize-sibling-calls;-fno-sanitize=all;-fno-stack-protector")

install(TARGETS warmjit-cli warmjitd warmjit-worker)
install(TARGETS warmjit-shim LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})

if(NOT SKBUILD)
  configure_file(deploy/systemd/warmjit@.service.in warmjit@.service @ONLY)
  install(FILES deploy/systemd/warmjit@.socket ${PROJECT_BINARY_DIR}/warmjit@.service
          DESTINATION ${CMAKE_INSTALL_DATADIR}/systemd/user)
  install(FILES deploy/modulefile RENAME ${PROJECT_VERSION}
          DESTINATION ${CMAKE_INSTALL_DATADIR}/modulefiles/warmjit)
  install(DIRECTORY deploy/slurm TYPE DOC USE_SOURCE_PERMISSIONS)
  install(FILES README.md CONTRIBUTING.md LICENSE TYPE DOC)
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
