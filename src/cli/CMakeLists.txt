zond_library(cli zond_run zond_ui)
target_link_libraries(zond_cli PRIVATE CLI11::CLI11)

set(version ${CMAKE_CURRENT_BINARY_DIR}/version.cpp)
set(write_version ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DVERSION=${PROJECT_VERSION} -DOUTPUT=${version}
                  -P ${PROJECT_SOURCE_DIR}/cmake/version.cmake)
execute_process(COMMAND ${write_version})  # for clang-tidy, which runs before any build
add_custom_target(version COMMAND ${write_version} BYPRODUCTS ${version} VERBATIM)
target_sources(zond_cli PRIVATE ${version})
set_source_files_properties(${version} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_dependencies(zond_cli version)

add_executable(zond main.cpp)
target_link_libraries(zond PRIVATE zond_cli)
add_dependencies(zond zond-agent)
install(TARGETS zond)
