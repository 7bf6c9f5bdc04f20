include(${PROJECT_SOURCE_DIR}/cmake/page.cmake)

if(NOT ZOND_HAS_PAGE)
  add_library(zond_ui STATIC absent/server.cpp)
  target_link_libraries(zond_ui PUBLIC zond_base)
  return()
endif()

find_package(nlohmann_json REQUIRED)
add_library(zond_http MODULE http/http_server.cpp)
target_include_directories(zond_http PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(zond_http PRIVATE PkgConfig::httplib)
set(http_module ${CMAKE_CURRENT_BINARY_DIR}/libzond_http.so)

file(GLOB sources CONFIGURE_DEPENDS *.cpp index/*.cpp)
add_library(zond_ui STATIC ${sources})
target_link_libraries(zond_ui PUBLIC zond_run PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
add_dependencies(zond_ui page zond_http)
set_source_files_properties(page_files.cpp PROPERTIES OBJECT_DEPENDS "${page_files}"
                                                      COMPILE_DEFINITIONS ZOND_PAGE_DIR="${page_dir}")
set_source_files_properties(http_loader.cpp PROPERTIES OBJECT_DEPENDS ${http_module}
                                                       COMPILE_DEFINITIONS ZOND_HTTP_MODULE="${http_module}")
