# Writes the C file OUTPUT, which defines what server/base/builtin.h declares: the text of each
# device header, and a digest of those headers and of the source tools' code. Run this script with
# `cmake -P` from the source root.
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

file(WRITE ${OUTPUT} "#include \"server/base/builtin.h\"\n\n"
     "const struct builtin builtins[] = {\n${table}    {0},\n};\n"
     "const char builtins_id[] = \"${id}\";\n")
