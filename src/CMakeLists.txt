# Each folder is a library. cmake/check_includes.cmake says which others it may include.
foreach(folder base wire agent probe model symbols decode recording target resolve engine capture analysis output share
               export run ui cli)
  add_subdirectory(${folder})
endforeach()

# Nothing links these. They give clang-tidy what only the one file compiles.
if(ZOND_SANITIZE)
  file(GLOB one_file_sources CONFIGURE_DEPENDS */one_file/*.cpp)
  add_library(one_file_sources OBJECT EXCLUDE_FROM_ALL ${one_file_sources})
  target_link_libraries(one_file_sources PRIVATE zond_model)
  target_compile_definitions(one_file_sources PRIVATE ZOND_AGENTS_DIR="")
endif()

add_custom_target(check_includes COMMAND ${CMAKE_COMMAND} -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}
                  -P ${PROJECT_SOURCE_DIR}/cmake/check_includes.cmake VERBATIM)
add_dependencies(zond check_includes)
