# The shim's two libraries: the stub that is preloaded, and the core that the stub loads.
# client/shim/core.h describes the two.

sources_in(sources client/shim client/shim/compilers)
add_library(warmjit-core MODULE ${sources} $<TARGET_OBJECTS:client_objects>)
target_link_libraries(warmjit-core PRIVATE program_client Threads::Threads)
target_link_options(warmjit-core PRIVATE
                    LINKER:--version-script=${PROJECT_SOURCE_DIR}/client/shim/core.map)

# The stub must load on glibc 2.28 wherever the stub was built. Linking with the build's glibc would
# record that glibc's symbol versions. So the stub is linked with a placeholder for libc.so.6, which
# has these functions of glibc 2.28 and no versions. Any other function is an error at link time.
set(old_glibc_functions
    __errno_location bcmp calloc clock_gettime dl_iterate_phdr free getenv malloc memchr memcmp memcpy
    memmove mempcpy memset readlink realloc realpath setenv stpcpy strchr strcmp strcpy strcspn strdup
    strlen strncmp strrchr vasprintf)
list(TRANSFORM old_glibc_functions REPLACE ".+" "void \\0(void) {}\n")
string(CONCAT definitions ${old_glibc_functions})
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/libc_placeholder.c CONTENT "${definitions}")
add_library(libc_placeholder MODULE ${PROJECT_BINARY_DIR}/libc_placeholder.c)
target_compile_options(libc_placeholder PRIVATE -w -fno-builtin)
target_link_options(libc_placeholder PRIVATE LINKER:-soname,libc.so.6)
set_target_properties(libc_placeholder PROPERTIES C_VISIBILITY_PRESET default
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

sources_in(sources client/shim/stub)
add_library(warmjit-shim MODULE ${sources} client/shim/real_dlsym.c
            common/buffer.c common/loaded.c common/paths.c common/program_names.c common/python_path.c)
add_dependencies(warmjit-shim libc_placeholder warmjit-core)
# libdl is empty from glibc 2.34 on. Before that the stub needs libdl, though only by weak symbols.
target_link_libraries(warmjit-shim PRIVATE -Wl,--no-as-needed $<TARGET_FILE:libc_placeholder>
                      ${CMAKE_DL_LIBS})
target_link_options(warmjit-shim PRIVATE LINKER:--no-undefined
                    LINKER:--version-script=${PROJECT_SOURCE_DIR}/client/shim/stub/exports.map)
# Whatever the build type, the stub's dlsym() must pass a lookup on by a tail call.
target_compile_options(warmjit-shim PRIVATE -O2 -foptimize-sibling-calls)
# A fortified build calls other functions. Packagers define the macro with -Wp, which outranks -U.
target_compile_options(warmjit-shim PRIVATE -Wp,-U_FORTIFY_SOURCE)
set_target_properties(warmjit-shim PROPERTIES
                      LINK_DEPENDS ${PROJECT_SOURCE_DIR}/client/shim/stub/exports.map
                      BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH ""
                      INSTALL_RPATH_USE_LINK_PATH OFF)
# Some distributions pack relocations by default, in a form that glibc reads only from 2.36 on.
include(CheckLinkerFlag)
check_linker_flag(C LINKER:--fatal-warnings,-z,nopack-relative-relocs linker_can_pack_relocations)
if(linker_can_pack_relocations)
  # Given as a library, because link options come before LDFLAGS, and the last word wins.
  target_link_libraries(warmjit-shim PRIVATE -Wl,-z,nopack-relative-relocs)
endif()

# A sanitizer's runtime calls dlsym() before the runtime is ready, so the stub is not instrumented.
foreach(target libc_placeholder warmjit-shim)
  target_compile_options(${target} PRIVATE -fno-sanitize=all -fno-stack-protector -fno-lto)
  target_link_options(${target} PRIVATE -fno-sanitize=all -nostdlib)
endforeach()
