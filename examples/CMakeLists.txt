# Builds the example programs that use libwarmjit.
foreach(example saxpy ranks link)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE warmjit)
endforeach()
