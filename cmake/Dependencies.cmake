# Finds the libraries that warmjit needs. Each minimum version is the version in RHEL 8 or EPEL 8.
# docs/reference/install.md and the recipes in deploy/ state the same versions, and
# tests/e2e/test_requirements.py checks that all agree.

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

# Defines the target PkgConfig::NAME from the first of the listed pkg-config modules that exists.
# Fails if no module exists, or if the module is older than `minimum`.
macro(require_library name minimum)
  pkg_search_module(${name} QUIET IMPORTED_TARGET ${ARGN})
  if(NOT ${name}_FOUND)
    message(FATAL_ERROR "pkg-config does not find ${ARGV2}. Run `deploy/bootstrap.sh build`, or add "
                        "the directory of ${ARGV2}.pc to PKG_CONFIG_PATH.")
  elseif(${name}_VERSION VERSION_LESS ${minimum})
    unset(${name}_FOUND CACHE) # so that the next run looks again
    message(FATAL_ERROR "warmjit needs ${ARGV2} ${minimum} or later, and pkg-config finds "
                        "${${name}_VERSION}. Put a newer one first in PKG_CONFIG_PATH.")
  endif()
endmacro()

require_library(uv 1.40 libuv)
require_library(sqlite 3.26 sqlite3)
require_library(crypto 1.1.1 libcrypto)
require_library(zstd 1.4 libzstd)
require_library(jansson 2.7 jansson)
require_library(hiredis 0.13 hiredis)
require_library(msgpack 3.1 msgpack-c msgpack)

# libcurl is optional. Only its headers are needed, since the daemon loads libcurl on first use.
if(NOT WARMJIT_CURL_HEADERS)
  pkg_check_modules(curl QUIET libcurl>=7.61)
  if(NOT curl_FOUND)
    message(NOTICE "warmjit is built without s3://, as pkg-config finds no libcurl 7.61 or later. "
                   "The package is libcurl4-openssl-dev or libcurl-devel.")
  endif()
endif()

# Prefer a static msgpack-c, so that libwarmjit adds no dependency to the programs that use it.
find_library(msgpack_library NAMES libmsgpack-c.a libmsgpackc.a msgpack-c msgpackc NAMES_PER_DIR
             HINTS ${msgpack_LIBRARY_DIRS} REQUIRED)
include_directories(SYSTEM ${msgpack_INCLUDE_DIRS})

if(WARMJIT_SELF_CONTAINED)
  foreach(package uv sqlite crypto zstd jansson hiredis)
    # Only a static archive in the shared library's own directory is sure to match the headers.
    list(GET ${package}_LIBRARIES 0 name)
    list(GET ${package}_LINK_LIBRARIES 0 library)
    get_filename_component(directory ${library} DIRECTORY)
    find_library(${package}_archive NAMES lib${name}.a lib${name}_a.a PATHS ${directory} NO_DEFAULT_PATH)
    if(${package}_archive)
      set_property(TARGET PkgConfig::${package} PROPERTY INTERFACE_LINK_LIBRARIES
                   ${${package}_archive} m rt Threads::Threads ${CMAKE_DL_LIBS})
    endif()
  endforeach()
  if(crypto_archive)
    add_compile_definitions(WARMJIT_STATIC_CRYPTO)
  endif()
endif()
