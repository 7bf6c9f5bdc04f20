# Each folder is a library. cmake/check_includes.cmake says which others it may include.
foreach(folder base wire agent probe model symbols decode recording target resolve engine capture analysis output share
               export run ui cli)
  add_subdirectory(${folder})
endforeach()

add_custom_target(check_includes COMMAND ${CMAKE_COMMAND} -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}
                  -P ${PROJECT_SOURCE_DIR}/cmake/check_includes.cmake VERBATIM)
add_dependencies(zond check_includes)
