# Writes OUTPUT, which defines what server/base/builtin.h declares. Run with -P, from the source root.
file(GLOB_RECURSE headers RELATIVE ${CMAKE_SOURCE_DIR}/include include/warmjit/device/*)
file(GLOB_RECURSE tools rewrite/* server/worker/tools/*)

set(table "")
set(digests "")
foreach(header ${headers})
  file(READ include/${header} hex HEX)
  file(SIZE include/${header} size)
  string(REGEX REPLACE ".." "\\\\x\\0" text "${hex}")
  string(APPEND table "    {\"${header}\", {\"${text}\", ${size}}},\n")
endforeach()
foreach(file ${tools})
  file(SHA256 ${file} digest)
  string(APPEND digests ${digest})
endforeach()
string(SHA256 id "${table}${digests}")

# This code makes what that of 0.1 made, but for the cases in server/cache/suspects.c, so it takes
# the id of 0.1 and that release's entries still hit. Any change to it ends the match.
if(id STREQUAL "abac9a73e30a7dc4e8b0ee2a2105eb9538c9912ad7ed895daa8813bf524d8e1d")
  set(id "93c16a8856acf73b4bd1075689bff1913ee168ea817d1ec56e568e2872e119c3")
endif()

file(WRITE ${OUTPUT} "#include \"server/base/builtin.h\"\n\n"
     "const struct builtin builtins[] = {\n${table}    {0},\n};\n"
     "const char builtins_id[] = \"${id}\";\n")
