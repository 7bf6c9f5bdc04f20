# What `cmake --install` gives beside the programs, and the .deb of all that.
install(FILES ../include/zond/marker.h DESTINATION include/zond)
configure_file(zond-marker.pc.in zond-marker.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/zond-marker.pc DESTINATION share/pkgconfig)
install(FILES zond-share@.service DESTINATION lib/systemd/system)
install(PROGRAMS complete DESTINATION lib/zond)
install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME zond)
install(FILES ../README.md DESTINATION share/doc/zond)
install(FILES ../LICENSE DESTINATION share/doc/zond RENAME copyright)
install(DIRECTORY ../docs DESTINATION share/doc/zond)

# Debian's zsh looks in the first for packages, and in the second under /usr/local.
install(CODE "
  set(folder site-functions)
  if(CMAKE_INSTALL_PREFIX MATCHES \"/usr$\")
    set(folder vendor-completions)
  endif()
  file(INSTALL \"${CMAKE_CURRENT_SOURCE_DIR}/completion.zsh\" DESTINATION \"\${CMAKE_INSTALL_PREFIX}/share/zsh/\${folder}\" RENAME _zond)")

# The page is made from the program's own --help, so it needs a program that runs here.
if(NOT CMAKE_CROSSCOMPILING AND NOT ZOND_SANITIZE)
  set(page ${CMAKE_BINARY_DIR}/zond.1.gz)
  add_custom_command(OUTPUT ${page} DEPENDS zond make-man-page zond.1.in VERBATIM
                     COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/make-man-page $<TARGET_FILE:zond> ${page})
  add_custom_target(man_page ALL DEPENDS ${page})
  install(FILES ${page} DESTINATION share/man/man1)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The zond maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "show what a Linux kernel or program is doing right now")
set(CPACK_PACKAGE_DESCRIPTION "zond drives ftrace, kprobes, uprobes, tracepoints and watchpoints with one line,
on this machine or over ssh, and leaves nothing behind.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
if(TARGET zond_http)
  # The page's server is inside the program, where dpkg-shlibdeps does not see what it needs.
  file(REAL_PATH ${pkgcfg_lib_httplib_cpp-httplib} httplib_file)
  execute_process(COMMAND dpkg-query --search ${httplib_file} OUTPUT_VARIABLE httplib_owner ERROR_QUIET)
  string(REGEX REPLACE ":.*" "" CPACK_DEBIAN_PACKAGE_DEPENDS "${httplib_owner}")
endif()
set(CPACK_DEBIAN_PACKAGE_SUGGESTS openssh-client)
set(CPACK_STRIP_FILES ON)
include(CPack)
