include(${PROJECT_SOURCE_DIR}/cmake/page.cmake)

if(NOT ZOND_HAS_PAGE)
  add_library(zond_ui STATIC absent/server.cpp)
  target_link_libraries(zond_ui PUBLIC zond_base)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp index/*.cpp ordinary/*.cpp one_file/*.cpp)
add_library(zond_ui STATIC)
zond_sources(zond_ui ${sources})
target_link_libraries(zond_ui PUBLIC zond_run PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
add_dependencies(zond_ui page)
set_source_files_properties(page_files.cpp PROPERTIES OBJECT_DEPENDS "${page_files}" SKIP_UNITY_BUILD_INCLUSION ON
                                                      COMPILE_DEFINITIONS ZOND_PAGE_DIR="${page_dir}")

if(ZOND_ONE_FILE)
  add_library(zond_http STATIC http/http_server.cpp)
  target_link_libraries(zond_ui PRIVATE zond_http)
else()
  add_library(zond_http MODULE http/http_server.cpp)
  add_dependencies(zond_ui zond_http)
  set(http_module ${CMAKE_CURRENT_BINARY_DIR}/libzond_http.so)
  set_source_files_properties(ordinary/http_loader.cpp PROPERTIES OBJECT_DEPENDS ${http_module}
                                                                  COMPILE_DEFINITIONS ZOND_HTTP_MODULE="${http_module}")
endif()
target_include_directories(zond_http PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(zond_http PRIVATE PkgConfig::httplib)
