zond_library(cli zond_target zond_output zond_recording zond_share zond_export zond_ui)
target_link_libraries(zond_cli PRIVATE CLI11::CLI11)
target_include_directories(zond_cli PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(zond_cli PRIVATE ZOND_VERSION="${PROJECT_VERSION}")

add_executable(zond main.cpp)
target_link_libraries(zond PRIVATE zond_cli)
add_dependencies(zond zond-agent)
install(TARGETS zond)
