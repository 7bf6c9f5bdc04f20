include(${PROJECT_SOURCE_DIR}/cmake/page.cmake)

if(NOT ZOND_HAS_PAGE)
  add_library(zond_ui STATIC absent/server.cpp)
  target_link_libraries(zond_ui PUBLIC zond_base)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(zond_ui STATIC ${sources})
target_link_libraries(zond_ui PUBLIC zond_export PRIVATE PkgConfig::httplib)
add_dependencies(zond_ui page)
set_source_files_properties(page_files.cpp PROPERTIES OBJECT_DEPENDS "${page_files}"
                                                      COMPILE_DEFINITIONS ZOND_PAGE_DIR="${page_dir}")
