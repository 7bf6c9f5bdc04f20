find_package(nlohmann_json REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
if(NOT TARGET zond_http)
  list(FILTER sources EXCLUDE REGEX "/spilled_list_test.cpp$")
endif()
add_executable(unit_tests ${sources})
target_include_directories(unit_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(unit_tests PRIVATE zond_cli zond_recording zond_agent GTest::gmock GTest::gtest_main rapidcheck
                                         nlohmann_json::nlohmann_json)
# Only the file that needs the path gets it, so that the others compile the same in every checkout.
set_source_files_properties(support/test_data.cpp PROPERTIES COMPILE_DEFINITIONS ZOND_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_dependencies(unit_tests zond test_programs)
