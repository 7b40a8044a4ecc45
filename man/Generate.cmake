# Fills in the pages beside this file, and writes them and the completions to the working directory.
# Run with -P; CLI and DAEMON are the built programs, and VERSION is the release.
cmake_minimum_required(VERSION 3.18)
include(${CMAKE_CURRENT_LIST_DIR}/Roff.cmake)
set(root ${CMAKE_CURRENT_LIST_DIR}/..)

function(output_of variable)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE text RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "${ARGN} failed (${status}); -DWARMJIT_MANUAL=OFF builds without man pages")
  endif()
  set(${variable} "${text}" PARENT_SCOPE)
endfunction()

output_of(overview ${CLI} --help)
roff_lines(lines "${overview}")
foreach(line IN LISTS lines)
  if(line MATCHES "^  ([a-z]+) +(.*)")
    set(name ${CMAKE_MATCH_1})
    roff_finish(summary "${CMAKE_MATCH_2}")
    output_of(help ${CLI} ${name} --help)
    roff_of_help(help "${help}")
    string(APPEND SUMMARIES ".TP 12\n.B ${name}\n${summary}\n")
    string(APPEND COMMANDS ".SS ${name}\n${help}\n")
  endif()
endforeach()

output_of(help ${DAEMON} --help)
roff_of_help(DAEMON_HELP "${help}")
string(REGEX REPLACE "^([^\n]*\n)\\.PP" "\\1.SH DESCRIPTION" DAEMON_HELP "${DAEMON_HELP}")

file(READ ${root}/include/warmjit/warmjit.h header)
roff_lines(header "${header}")
string(REPLACE ";" "\n" header "${header}")
string(REGEX MATCHALL "\nWJ_API [^${semicolon}]*" prototypes "${header}")
list(TRANSFORM prototypes REPLACE "[ \n]+" " ")
list(TRANSFORM prototypes REPLACE "^ WJ_API (.*)(wj_[a-z_]+)(\\(.*)$"
     ".ti -4n\n\\1${bold}\\2${roman}\\3${semicolon}\n")
list(JOIN prototypes "" prototypes)
roff_finish(PROTOTYPES "${prototypes}")
string(REPLACE ".ti \\-" ".ti -" PROTOTYPES "${PROTOTYPES}")

roff_of_markdown(SETTINGS ${root}/docs/settings.md)
roff_of_markdown(C_API ${root}/docs/c-api.md)

foreach(page warmjit.1 warmjitd.1 libwarmjit.3)
  configure_file(${CMAKE_CURRENT_LIST_DIR}/${page}.in ${page} @ONLY)
  file(TOUCH ${page}) # one that has not changed would otherwise stay older than what it is made from
endforeach()
foreach(shell bash zsh fish)
  output_of(script ${CLI} completion ${shell})
  file(WRITE warmjit.${shell} "${script}")
endforeach()
