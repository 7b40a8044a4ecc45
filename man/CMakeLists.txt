# The shell completions and the man pages. Both are made from the built programs, so that neither
# can become outdated.
set(source ${CMAKE_CURRENT_SOURCE_DIR})
set(generated ${CMAKE_CURRENT_BINARY_DIR})
set(data ${CMAKE_INSTALL_DATADIR})
set(outputs "")

foreach(shell bash zsh fish)
  add_custom_command(OUTPUT warmjit.${shell} DEPENDS warmjit-cli VERBATIM
                     COMMAND warmjit-cli completion ${shell} > warmjit.${shell})
  list(APPEND outputs warmjit.${shell})
endforeach()
install(FILES ${generated}/warmjit.bash RENAME warmjit DESTINATION ${data}/bash-completion/completions)
install(FILES ${generated}/warmjit.zsh RENAME _warmjit DESTINATION ${data}/zsh/site-functions)
install(FILES ${generated}/warmjit.fish DESTINATION ${data}/fish/vendor_completions.d)

# A user with no root should not be kept from building for want of a documentation tool.
find_program(GO_MD2MAN go-md2man)
if(GO_MD2MAN)
  foreach(page warmjit.1 warmjitd.1 libwarmjit.3)
    add_custom_command(
      OUTPUT ${page}
      COMMAND bash ${source}/assemble.sh ${source}/${page}.md $<TARGET_FILE:warmjit-cli>
              $<TARGET_FILE:warmjitd> ${PROJECT_VERSION} > ${page}.assembled
      COMMAND ${GO_MD2MAN} -in ${page}.assembled -out ${page}
      # Names must stay whole to be searched for and copied, so no hyphenation and no justification.
      COMMAND sed -i "/^\\.TH /a .nr HY 0\\n.nh\\n.ad l" ${page}
      DEPENDS warmjit-cli warmjitd assemble.sh ${page}.md ../include/warmjit/warmjit.h
              ../docs/reference/settings.md ../docs/reference/c-api.md
      VERBATIM)
    list(APPEND outputs ${page})
    string(REGEX MATCH "[0-9]$" section ${page})
    install(FILES ${generated}/${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section})
  endforeach()
else()
  message(WARNING "go-md2man is not installed, so there will be no man pages. Install it, or pass "
                  "-DWARMJIT_MANUAL=OFF to do without the man pages and the completions.")
endif()

add_custom_target(manual ALL DEPENDS ${outputs})
