# Builds and installs libwarmjit, both shared and static, and the CMake and pkg-config files through
# which other projects find the library.

set(library_objects $<TARGET_OBJECTS:client_objects> $<TARGET_OBJECTS:wire_objects>)

add_library(warmjit SHARED ${library_objects})
target_link_libraries(warmjit PRIVATE ${msgpack_library} ${CMAKE_DL_LIBS} Threads::Threads)
target_link_options(warmjit PRIVATE
                    LINKER:--version-script=${PROJECT_SOURCE_DIR}/client/lib/exports.map)
set_target_properties(warmjit PROPERTIES VERSION 1.${PROJECT_VERSION_MINOR}.0 SOVERSION 1
                      LINK_DEPENDS ${PROJECT_SOURCE_DIR}/client/lib/exports.map)

# Hidden visibility has no effect in a static archive. So the library's objects are linked into a
# single object, in which every symbol but wj_* is made local. Otherwise names such as buffer_free
# would clash with names in the user's program.
set(private_libraries ${CMAKE_DL_LIBS} pthread)
if(msgpack_library MATCHES "\\.a$")
  set(merged_msgpack ${msgpack_library})
else()
  list(APPEND private_libraries ${msgpack_LIBRARIES})
endif()
set(merged ${PROJECT_BINARY_DIR}/warmjit.o)
add_custom_command(
  OUTPUT ${merged}
  COMMAND ${CMAKE_LINKER} -r -o ${merged} ${library_objects} ${merged_msgpack}
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=wj_* ${merged}
  DEPENDS client_objects wire_objects ${library_objects}
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(warmjit_static STATIC ${merged})
target_link_libraries(warmjit_static INTERFACE ${private_libraries})
set_target_properties(warmjit_static PROPERTIES OUTPUT_NAME warmjit LINKER_LANGUAGE C
                      ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})

install(TARGETS warmjit warmjit_static EXPORT warmjit
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/warmjit TYPE INCLUDE)

include(CMakePackageConfigHelpers)
set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/warmjit)
install(EXPORT warmjit NAMESPACE warmjit:: FILE warmjitConfig.cmake DESTINATION ${package_directory})
write_basic_package_version_file(warmjitConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/warmjitConfigVersion.cmake DESTINATION ${package_directory})

# The .pc file derives the prefix from its own location, so that an installed tree can be moved.
file(RELATIVE_PATH pc_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
list(TRANSFORM private_libraries PREPEND -l OUTPUT_VARIABLE pc_private)
list(JOIN pc_private " " pc_private)
configure_file(cmake/warmjit.pc.in warmjit.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/warmjit.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
