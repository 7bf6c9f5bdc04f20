zond_library(cli zond_run zond_ui)
target_link_libraries(zond_cli PRIVATE lib::CLI11)

set(version ${CMAKE_CURRENT_BINARY_DIR}/version.cpp)
set(write_version ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DVERSION=${PROJECT_VERSION} -DOUTPUT=${version}
                  -P ${PROJECT_SOURCE_DIR}/cmake/version.cmake)
execute_process(COMMAND ${write_version})  # for clang-tidy, which runs before any build
add_custom_target(version COMMAND ${write_version} BYPRODUCTS ${version} VERBATIM)
target_sources(zond_cli PRIVATE ${version})
set_source_files_properties(${version} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_dependencies(zond_cli version)

if(ZOND_ONE_FILE)
  add_executable(zond one_file/main.cpp)
  target_link_libraries(zond PRIVATE zond_cli zond_agent)
  target_link_options(zond PRIVATE -static-pie -s -Wl,--wrap=dlopen,-z,now,-Map=${CMAKE_BINARY_DIR}/zond.map)
else()
  add_executable(zond main.cpp)
  target_link_libraries(zond PRIVATE zond_cli)
  add_dependencies(zond zond-agent)
endif()
install(TARGETS zond)
