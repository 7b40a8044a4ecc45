# The man pages and the shell completions. Both are made from the built programs, so that neither
# can fall behind them.
set(pages warmjit.1 warmjitd.1 libwarmjit.3)
set(completions warmjit.bash warmjit.zsh warmjit.fish)
list(TRANSFORM pages APPEND .in OUTPUT_VARIABLE templates)

add_custom_command(
  OUTPUT ${pages} ${completions}
  COMMAND ${CMAKE_COMMAND} -DCLI=$<TARGET_FILE:warmjit-cli> -DDAEMON=$<TARGET_FILE:warmjitd>
          -DVERSION=${PROJECT_VERSION} -P ${CMAKE_CURRENT_SOURCE_DIR}/Generate.cmake
  DEPENDS warmjit-cli warmjitd Generate.cmake Roff.cmake ${templates}
          ../docs/settings.md ../docs/c-api.md ../include/warmjit/warmjit.h
  VERBATIM)
add_custom_target(manual ALL DEPENDS ${pages} ${completions})

set(made ${CMAKE_CURRENT_BINARY_DIR})
set(data ${CMAKE_INSTALL_DATADIR})
install(FILES ${made}/warmjit.1 ${made}/warmjitd.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${made}/libwarmjit.3 DESTINATION ${CMAKE_INSTALL_MANDIR}/man3)
install(FILES ${made}/warmjit.bash RENAME warmjit DESTINATION ${data}/bash-completion/completions)
install(FILES ${made}/warmjit.zsh RENAME _warmjit DESTINATION ${data}/zsh/site-functions)
install(FILES ${made}/warmjit.fish DESTINATION ${data}/fish/vendor_completions.d)
